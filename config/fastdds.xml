<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's default 512 kB of shared memory is smaller than one image, and loses most of them.
     The nodes and `substation play` load this profile unless another is set. UDP stays, for other hosts. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
      <!-- The kernel caps these at net.core.wmem_max and net.core.rmem_max. -->
      <sendBufferSize>8388608</sendBufferSize>
      <receiveBufferSize>8388608</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="substation" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <!-- A driver that restarts may not find a node before its next announcement, by default in three seconds. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <!-- An image overflows a small socket buffer. By default its lost fragments are asked for after three seconds. -->
  <data_writer profile_name="prompt_repair" is_default_profile="true">
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>15000000</nanosec></heartbeatPeriod>
      <nackResponseDelay><sec>0</sec><nanosec>1000000</nanosec></nackResponseDelay>
    </times>
  </data_writer>
</profiles>
