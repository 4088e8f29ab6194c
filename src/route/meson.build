sources += files(
  'channel.c',
  'choose.c',
  'copy.c',
  'copy_setup.c',
  'link.c',
  'network.c',
  'network_setup.c',
  'staged.c',
  'tracing.c',
)
