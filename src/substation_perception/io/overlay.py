"""A result drawn on its image."""

import textwrap

import cv2
import numpy as np

from ..core.arrays import Box, Image
from ..core.frame import Frame
from ..core.geometry import transformed
from ..core.result import Result

Colour = tuple[int, int, int]
WIRE_COLOURS: tuple[Colour, ...] = ((0, 200, 255), (255, 210, 0), (200, 120, 255), (0, 255, 190), (255, 150, 190))
HAZARD_COLOURS: dict[str, Colour] = {"fire": (255, 110, 0), "smoke": (200, 200, 200), "water": (70, 150, 255)}
DAMAGE, TARGET, OTHER, WHITE = (255, 50, 50), (60, 255, 60), (255, 90, 255), (255, 255, 255)
LONGEST_SIDE = 1920
DARK_MEAN, SHOWN_MEAN = 55.0, 95.0
AXIS_METRES = 0.1
FONT = cv2.FONT_HERSHEY_SIMPLEX


def wire_colour(wire_id: int) -> Colour:
    return WIRE_COLOURS[(wire_id - 1) % len(WIRE_COLOURS)]


def brightened(rgb: Image) -> Image:
    """A copy in which a person can see what a dark image shows."""
    mean = float(np.mean(cv2.mean(rgb)[:3]))
    if mean >= DARK_MEAN:
        return rgb.copy()
    gamma = np.log(SHOWN_MEAN / 255) / np.log(max(mean, 2) / 255)
    return cv2.LUT(rgb, (255 * (np.arange(256) / 255) ** gamma).astype(np.uint8))


class Canvas:
    """Draws in the pixels of the input image, on a picture of at most `LONGEST_SIDE`."""

    def __init__(self, picture: Image) -> None:
        self.shrink = min(1.0, LONGEST_SIDE / max(picture.shape))
        if self.shrink < 1:
            size = [max(1, round(side * self.shrink)) for side in picture.shape[1::-1]]
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        self.picture = picture
        self.pen = max(1, round(max(picture.shape) / 700))

    def point(self, x: float, y: float) -> tuple[int, int]:
        return int(np.clip(x * self.shrink, -1e5, 1e5)), int(np.clip(y * self.shrink, -1e5, 1e5))

    def text(self, words: str, corner: tuple[int, int], colour: Colour) -> None:
        size = 0.45 * self.pen
        (width, height), below = cv2.getTextSize(words, FONT, size, self.pen)
        x, y = max(0, min(corner[0], self.picture.shape[1] - width - 4)), max(corner[1], height + below + 2)
        self.picture[y - height - below - 2 : y, x : x + width + 4] //= 4
        cv2.putText(self.picture, words, (x + 2, y - below), FONT, size, colour, self.pen, cv2.LINE_AA)

    def box(self, box: Box, words: str, colour: Colour) -> None:
        cv2.rectangle(self.picture, self.point(*box[:2]), self.point(*box[2:]), colour, self.pen + 1)
        self.text(words, self.point(*box[:2]), colour)


def draw_overlay(frame: Frame, result: Result) -> Canvas:
    picture = brightened(frame.rgb)
    pixels = picture.reshape(-1, 3)
    tints = [(wire.region, wire_colour(wire.id)) for wire in result.wires]
    for region, colour in tints + [(damage.region, DAMAGE) for damage in result.damage]:
        pixels[region.pixels] = pixels[region.pixels] // 2 + np.array(colour, np.uint8) // 2
    canvas = Canvas(picture)
    for wire in result.wires:
        row, column = divmod(int(wire.region.pixels[len(wire.region.pixels) // 6]), result.width)
        size = "" if wire.radius is None else f" {wire.radius * 2000:.0f} mm"
        canvas.text(f"{wire.id} {wire.surface}{size}", canvas.point(column, row - 6), wire_colour(wire.id))
    for damage in result.damage:
        canvas.box(damage.box, f"{damage.label} {damage.score:.2f}", DAMAGE)
    for hazard in result.hazards:
        canvas.box(hazard.box, f"{hazard.label} {hazard.score:.2f}", HAZARD_COLOURS.get(hazard.label, OTHER))

    target, caption = result.target, result.cannot_see or ""
    if target is not None and frame.camera is not None:
        ends = target.position + AXIS_METRES * np.outer((0, -0.5, 1), target.direction)
        if frame.camera_to_fixed is not None:
            ends = transformed(ends, np.linalg.inv(frame.camera_to_fixed))
        centre, tail, head = (canvas.point(*position) for position in frame.camera.project(ends))
        cv2.arrowedLine(canvas.picture, tail, head, TARGET, canvas.pen + 1, cv2.LINE_AA, tipLength=0.15)
        cv2.circle(canvas.picture, centre, 14 * canvas.pen, TARGET, canvas.pen + 1, cv2.LINE_AA)
        place = ", ".join(f"{value:.3f}" for value in target.position)
        caption = f"target on wire {target.wire_id} at ({place}) m, sigma {target.sigma * 1000:.1f} mm"
    elif result.refusal is not None:
        caption = f"{result.refusal.code.value}: {result.refusal.message}".replace("×", "x")
    lines = textwrap.wrap(caption, max(10, canvas.picture.shape[1] // (8 * canvas.pen)))
    for number, line in enumerate(reversed(lines)):
        canvas.text(line, (0, canvas.picture.shape[0] - 18 * canvas.pen * number), TARGET if target else WHITE)
    return canvas
