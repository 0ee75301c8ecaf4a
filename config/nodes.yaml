# The nodes' defaults. Copy what you change to a file of your own, and launch with params_file:=FILE.
/**:
  ros__parameters:
    world_frame: world    # of block_poses: z is up, and 0 at the table top

/**/planner_node:
  ros__parameters:
    planner: auto
    heuristic: ""
    time_limit: 30.0      # seconds for each search

/**/monitor_node:
  ros__parameters:
    attempts: 8           # failures in a row with one block before it gives up

/**/executor_node:
  ros__parameters:
    speed: 0.25           # the share of a real arm's limits to use
