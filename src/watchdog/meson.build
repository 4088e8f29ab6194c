sources += files(
  'stall.c',
  'standing.c',
  'watchdog.c',
)
