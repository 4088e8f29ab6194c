sources += files(
  'command_queue.c',
  'handle.c',
  'helper.c',
  'message.c',
  'queue.c',
)
