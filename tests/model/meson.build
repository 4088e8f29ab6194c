# docs/protocol.md describes these. They are the same on every MPI stack.

# Each model with its parameters, and the planted faults that must make it unsafe or stuck.
models = {
  'match': {'file': 'match.pml', 'defines': ['INITS=3'], 'unsafe': ['SKIP_DECIDES_NO_MORE']},
  'match-failures': {
    'file': 'match.pml', 'defines': ['FAILURES'],
    'unsafe': ['FREES_IN_SILENCE', 'NEVER_SKIPS', 'SKIPS_AT_ONCE', 'LEAVES_BEFORE_CLOSE',
               'MESSAGE_DOES_NOT_SETTLE']},
  'match-rounds': {
    'file': 'match.pml', 'defines': ['ROUNDS=2'],
    'unsafe': ['CLOSE_FAILS_NOTHING', 'CLOSE_FAILS_ITS_LAST_ROUND']},
  'match-late-failures': {'file': 'match.pml', 'defines': ['FAILURES', 'INITS=1', 'ROUNDS=3']},
  'staged': {
    'file': 'staged.pml',
    'unsafe': ['FLAG_BEFORE_DATA', 'STAMP_TOO_NARROW', 'WATERMARK_WITHOUT_ROUND',
               'CREDIT_TOO_EARLY', 'COPIES_SINGLES_AGAIN'],
    'stuck': ['CREDIT_TOO_LATE']},
  'staged-four-slots': {'file': 'staged.pml', 'defines': ['SLOTS=4', 'PARTITIONS=2']},
  'copy': {
    'file': 'copy.pml',
    'unsafe': ['END_BEFORE_ENTRY', 'NO_GRANT', 'CLAIM_NOT_ATOMIC', 'CLAIMS_BEFORE_SHOWING'],
    'stuck': ['PARRIVED_READS_ANNOUNCED']},
  'copy-failures': {
    'file': 'copy.pml', 'defines': ['FAILURES'],
    'unsafe': ['NO_SECOND_LOOK', 'ABORT_DOES_NOT_WAIT']},
  'network': {
    'file': 'network.pml', 'unsafe': ['WINDOW_TOO_WIDE'],
    'stuck': ['CREDIT_TOO_RARE', 'CREDIT_DOES_NOT_RELIST', 'ASKING_FORGOTTEN',
              'TRUSTS_MESSAGE_ORDER']},
  'marks': {
    'file': 'marks.pml',
    'unsafe': ['FLAG_BEFORE_DATA', 'TRUSTS_RECENT', 'KEEPS_OWNED', 'KEEPS_RECENT',
               'DONE_BEFORE_FORGOTTEN']},
  'arrivals': {
    'file': 'arrivals.pml', 'unsafe': ['FLAG_BEFORE_DATA', 'COUNTS_BEFORE_COPYING'],
    'stuck': ['NO_LAST_ROUND', 'NO_RAISE', 'IGNORES_CLAIMED_ROUND', 'NO_CATCH_UP']},
  'control': {
    'file': 'control.pml', 'unsafe': ['COMPARES_WITHOUT_WRAP', 'JOINS_A_READ_UNDER_WAY'],
    'stuck': ['READER_STAYS']},
  'wakeup': {
    'file': 'wakeup.pml', 'unsafe': ['TRUSTS_SLEEP_LENGTH'],
    'stuck': ['ARMS_UNDRAINED', 'IGNORES_REFUSAL', 'LEAVES_OWN_MESSAGE', 'WAKES_FOR_SENDS_ONLY',
              'SLEEPS_BESIDE_CALLER']},
}

verify_model = find_program('verify.sh')
foreach name, model : models
  model_args = files(model['file'])
  foreach define : model.get('defines', [])
    model_args += '-D' + define
  endforeach
  test('model-' + name, verify_model, args: ['sound', model_args], suite: 'model', timeout: 300)
  foreach verdict : ['unsafe', 'stuck']
    foreach fault : model.get(verdict, [])
      test(f'model-@name@.@fault@', verify_model, args: [verdict, model_args, '-D' + fault],
           suite: 'model', timeout: 300)
    endforeach
  endforeach
endforeach

test('model-edges', find_program('edges.py'), args: meson.project_source_root(), suite: 'model')
test('model-aarch64', find_program('aarch64.py'), suite: 'model', timeout: 600,
     args: [meson.project_source_root(), meson.project_build_root()])

# The library exports none of these functions, so the test compiles its own copy.
mpi_tests += {'name': 'model-order', 'ranks': 1, 'dependencies': ucx,
              'sources': files('order.c', '../../src/pair/match.c', '../../src/base/reserve.c',
                               '../../src/base/table.c'),
              'include_directories': include_directories('../../src')}
