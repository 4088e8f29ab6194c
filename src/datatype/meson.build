sources += files(
  'buffer.c',
  'commit.c',
  'contents.c',
  'datatype.c',
  'shape.c',
)
