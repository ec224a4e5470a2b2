# A mission for Nav2's NavigateToPose action. It needs nav2_msgs.
# Copy this file, and see docs/deployment.md.
/**:
  ros__parameters:
    area:
      file: lake.geojson    # your outline, beside this file
      cell: 50              # metres
      shore_margin: 10      # metres; allow for the outline's error too
      datum: [46.25, -89.5] # the origin of Nav2's map: navsat_transform_node's datum, with wait_for_datum: true
    map_frame: map          # Nav2's global_frame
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
      link: nav2
      nav2_action: navigate_to_pose
      position_topic: /gps/fix  # with a NavSatFix, a wrong datum is noticed; with Odometry it is not
      speed: 1              # m/s, as set in Nav2's controller
      arrival_radius: 4     # metres; at least Nav2's xy_goal_tolerance
      max_leg: 18           # metres; with arrival_radius, under half the width of a rolling global costmap
      endurance_minutes: 90
