sources += files(
  'buffer.c',
  'contents.c',
  'datatype.c',
  'shape.c',
)
