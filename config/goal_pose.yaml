# A mission for any navigator that drives straight to the last PoseStamped it heard.
# Copy this file, and see docs/deployment.md.
/**:
  ros__parameters:
    area:
      file: lake.geojson    # your outline, beside this file
      cell: 50              # metres
      shore_margin: 10      # metres; allow for the outline's error too
      datum: [46.25, -89.5] # latitude and longitude of the origin of the navigator's map (x east, y north)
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
      link: goal_pose
      goal_topic: goal_pose
      position_topic: /gps/fix  # NavSatFix, or Odometry in the map frame
      speed: 1              # m/s, as set in the navigator
      endurance_minutes: 90
