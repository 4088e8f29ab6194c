sources += files(
  'snapshot.c',
  'stall.c',
  'watchdog.c',
)
