sources += files(
  'forward.c',
  'graves.c',
  'match.c',
  'pairing.c',
  'show.c',
)
