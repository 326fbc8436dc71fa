"""Types that every other folder shares. Lengths are metres, times are seconds."""
