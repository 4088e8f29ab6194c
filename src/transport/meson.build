sources += files(
  'ucx.c',
  'wire.c',
)
