sources += files(
  'forward.c',
  'match.c',
  'pairing.c',
  'route_report.c',
  'tombstones.c',
)
