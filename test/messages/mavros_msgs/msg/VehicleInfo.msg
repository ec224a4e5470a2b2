uint8 autopilot
uint8 type
