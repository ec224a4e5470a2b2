# A mission for ArduPilot Rover (a BlueBoat, say) over MAVLink, which also gives position and battery.
# Copy this file, and see docs/deployment.md.
/**:
  ros__parameters:
    area:
      file: lake.geojson    # your outline, beside this file
      cell: 50              # metres
      shore_margin: 10      # metres; allow for the outline's error too
    targets: [oxygen]
    oxygen:
      topic: /sonde/do      # any message type
      field: data
      unit: mg/L
      below: 5
      response_time: 25     # the probe's T63, in seconds
    confidence: 0.9
    log_dir: ~/surveys/my_lake
    boat:
      link: mavlink
      connection: udpin:127.0.0.1:14551  # or udpout:HOST:PORT, tcp:HOST:PORT, /dev/ttyACM0
      speed: 1              # m/s: the autopilot's WP_SPEED
      endurance_minutes: 90
      low_battery: 0.25     # go home at this share of charge
