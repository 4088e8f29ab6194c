#!/usr/bin/env python3
# SPDX-License-Identifier: BSD-3-Clause
"""usage: reports.py CLASS PROGRAM LAUNCHER...

Checks what the watchdog and the route report print, and what traces and NVTX hold.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import timeline

PART, PROGRAM, *LAUNCHER = sys.argv[1:]
PROGRAM = os.path.abspath(PROGRAM)
ROUTE = "network" if "PARTIX_UCX_TLS" in os.environ else os.environ.get("PARTIX_ROUTE", "auto")
PERIOD = 1
TIMEOUT_SECONDS = 100
SKIPPED = 77
CAPTURE = str(Path(__file__).parent / "../support/capture.sh")

Done = subprocess.CompletedProcess[str]


def job(case: str, *prefixes: list[str]) -> list[str]:
    """One rank for each prefix, which holds settings and then perhaps a command."""
    ranks = [[":", "-n", "1", "env", *prefix, PROGRAM, case] for prefix in prefixes]
    return LAUNCHER + [word for rank in ranks for word in rank][1:]


def send(tag: int, number: int, route: str, cause: str) -> str:
    return f"0: send to rank 1, tag {tag}, round {number}, route {route}: {cause}"


def receive(tag: int, number: int, route: str, cause: str) -> str:
    return f"1: receive from rank 0, tag {tag}, round {number}, route {route}: {cause}"


class Base(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.file = self.directory / "a trace.json"
        self.tracing = [f"PARTIX_TRACE={self.file}"]

    def launch(self, case: str, *prefixes: list[str], wrapper: Sequence[str] = ()) -> Done:
        return subprocess.run(
            [*wrapper, *job(case, *prefixes)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )

    def succeed(self, case: str, *prefixes: list[str], wrapper: Sequence[str] = ()) -> str:
        done = self.launch(case, *prefixes, wrapper=wrapper)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stderr

    def trace(self, case: str, *prefixes: list[str]) -> timeline.Timeline:
        self.assertNotIn("partix:", self.succeed(case, *prefixes))
        return timeline.read(self.file)

    def routes(self, case: str, *settings: str) -> list[str]:
        text = self.succeed(case, ["PARTIX_SHOW_ROUTES=on", *settings], list(settings))
        return re.findall(r"^partix: route from rank 0 to rank 1, (.*)", text, re.MULTILINE)

    def watch(self, case: str, enough: Callable[[list[str]], bool], *settings: str) -> list[str]:
        """The reports until there are enough, and for two periods more. One rank asks for them."""
        log, cue = self.directory / "log", self.directory / "cue"
        cue.unlink(missing_ok=True)
        common = [f"TEST_CUE={cue}", *settings]
        command = job(case, common, [f"PARTIX_WATCHDOG={PERIOD}", *common])

        def reports() -> list[str]:
            pattern = r"^partix: rank (\d+: )(?:stalled for ([\d.]+) s: )?(.*)\n"
            found = re.findall(pattern, log.read_text(), re.MULTILINE)
            self.assertTrue(all(float(age or PERIOD) >= PERIOD for _, age, _ in found), found)
            return [rank + text for rank, _, text in found]

        with (
            log.open("w") as errors,
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=errors) as process,
        ):
            try:
                deadline = time.monotonic() + TIMEOUT_SECONDS
                while not enough(reports()) and process.poll() is None:
                    self.assertLess(time.monotonic(), deadline, log.read_text())
                    time.sleep(0.1)
                time.sleep(2 * PERIOD)
                lines = reports()
                cue.touch()
                self.assertEqual(process.wait(TIMEOUT_SECONDS), 0, log.read_text())
            finally:
                process.terminate()
        return lines

    def expect(self, case: str, number: int, expected: list[str], *settings: str) -> None:
        """On a busy machine, the rounds before round `number` may be reported too."""

        def of_round(lines: list[str]) -> list[str]:
            return [line for line in lines if f"round {number}," in line]

        lines = self.watch(case, lambda lines: len(of_round(lines)) >= len(expected), *settings)
        self.assertEqual(sorted(of_round(lines)), sorted(expected))


class Linked(Base):
    def test_each_stall_is_reported_once_and_nothing_else(self) -> None:
        unmarked = "partitions never marked"
        no_receiver = "receiver not started: its last round is 1"
        few = f"{unmarked}: 2-3,7,63 (4 of the sender's 64)"
        many = f"{unmarked}: 1,3,5,7,9,11,13,15,... (32 of the sender's 64)"
        expected = []
        for tag in (10, 20):
            expected += [
                send(tag, 2, ROUTE, no_receiver),
                send(tag + 1, 2, ROUTE, f"{no_receiver}; {unmarked}: 0-63 (64 of the sender's 64)"),
                receive(tag + 2, 2, ROUTE, "sender not started: its last round is 1"),
                *(side(tag + 3, 2, ROUTE, few) for side in (send, receive)),
                *(side(tag + 4, 2, ROUTE, many) for side in (send, receive)),
            ]
        self.expect("linked", 2, expected)


class Unlinked(Base):
    def test_unmatched(self) -> None:
        unseen = (
            "unmatched: no init of the peer's {0} seen; the peer has an unmatched {0} with tag "
        )
        unstarted = "unmatched: the peer's {} is initialised, but not started"
        expected = [
            send(1, 1, "none", unseen.format("receive") + "2"),
            receive(2, 1, "none", unseen.format("send") + "1"),
            send(3, 1, "none", unstarted.format("receive")),
            receive(4, 1, "none", unstarted.format("send")),
        ]
        self.expect("unmatched", 1, expected)


class Stopped(Base):
    def test_a_stopped_peer(self) -> None:
        self.expect("stopped", 2, [receive(1, 2, "staged", "peer does not answer")])


class Transit(Base):
    def test_only_what_is_being_carried_is_unfinished(self) -> None:
        text = self.succeed("", [])
        lines = re.sub(r"partix: rank |stalled for 0.0 s: ", "", text).splitlines()
        self.assertEqual(
            lines, [send(tag, 2, "mapped", "transfer unfinished") for tag in (1, 2, 3)]
        )


class Slow(Base):
    def crawl(self, case: str, rate: str, setting: str) -> str:
        script = "ip link set lo up mtu 1500 && tc qdisc add dev lo root "
        script += f'tbf rate {rate} burst 128k latency 50ms && exec "$@"'
        slowly = ["unshare", "--net", "sh", "-c", script, "sh"]
        if subprocess.run([*slowly, "true"], check=False).returncode:
            self.skipTest("no network namespace with a slow link can be made")
        settings = [setting, "PARTIX_UCX_TLS=tcp,self"]
        return self.succeed(case, settings, settings, wrapper=slowly)

    def test_the_watchdog_waits_for_an_answer_behind_data(self) -> None:
        errors = self.crawl("many_messages", "10mbit", "PARTIX_WATCHDOG=0.2")
        self.assertNotIn("peer does not answer", errors)

    def test_a_transfer_may_outlast_the_peer_timeout(self) -> None:
        self.crawl("one_long_partition", "100mbit", "PARTIX_PEER_TIMEOUT=5")


class Crowd(Base):
    def test_output_is_bounded(self) -> None:
        def count(lines: list[str]) -> int:
            summaries = [re.fullmatch(r"0: (\d+) more stalled: unmatched", line) for line in lines]
            return sum(int(summary[1]) if summary else 1 for summary in summaries)

        began = time.monotonic()
        lines = self.watch("crowd", lambda lines: count(lines) >= 100000)
        self.assertEqual(count(lines), 100000)
        self.assertLess(len(lines), 24 * (time.monotonic() - began) / PERIOD)


class Flows(Base):
    def test_all_steps_and_arrows(self) -> None:
        trace = self.trace("varied", [], self.tracing, [])
        timeline.check_whole(trace)
        self.assertEqual(len(trace.rounds), 3 * 2 * 28 * 3)
        with_bytes = [event["args"] for event in trace.rounds.values() if event["args"]["bytes"]]
        self.assertEqual({args["route"] for args in with_bytes}, {ROUTE})
        for summary in trace.summaries.values():
            self.assertEqual((summary["dropped_events"], summary["clock_error_ns"]), (0, 0))


class Files(Base):
    def test_a_rank_alone(self) -> None:
        trace = self.trace("single", self.tracing)
        timeline.check_whole(trace)
        self.assertEqual(len(trace.rounds), 2 * 3)

    def test_the_latest_events_are_kept(self) -> None:
        trace = self.trace("overflowing", self.tracing)
        kept, total = 1 << 17, 3 * (3 * 20000 + 2)
        self.assertEqual(len(trace.steps) + len(trace.rounds), kept)
        self.assertEqual(trace.summaries[0]["dropped_events"], total - kept)
        self.assertIn(f"({total - kept} earlier events dropped)", trace.processes[0])
        self.assertEqual(sum(step.round == 3 for step in trace.steps), 3 * 20000)

    def test_a_round_that_never_ends(self) -> None:
        trace = self.trace("left_over", self.tracing, self.tracing)
        (args,) = (event["args"] for event in trace.rounds.values())
        self.assertEqual((args["route"], args["unfinished"]), ("none", True))
        self.assertEqual([(step.name, step.partition) for step in trace.steps], [("ready", 1)])

    def test_a_job_that_aborts(self) -> None:
        for ending in ("abort", "kill"):
            settings = [*self.tracing, f"TEST_ENDING={ending}"]
            self.assertNotEqual(self.launch("aborted", settings, settings).returncode, 0)
            # The launcher need not wait for the processes that write.
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while time.monotonic() < deadline and not (
                (text := self.file.read_text()).count('"summary"') == 2 and text.endswith("]}\n")
            ):
                time.sleep(0.05)
            trace = timeline.read(self.file)
            rounds = [(key[1], "unfinished" in e["args"]) for key, e in trace.rounds.items()]
            self.assertEqual(sorted(rounds), [(1, False), (1, False), (2, True), (2, True)])
            last = {(step.name, step.partition) for step in trace.steps if step.round == 2}
            self.assertEqual(last, {("ready", 1), ("sent", 1), ("arrived", 1)})

    def test_each_start_has_a_file(self) -> None:
        self.file.write_text("an earlier job's")
        self.assertNotIn("partix:", self.succeed("restarted", self.tracing, self.tracing))
        for tag, ending in enumerate(["", ".2", ".3"], 1):
            trace = timeline.read(Path(f"{self.file}{ending}"))
            timeline.check_whole(trace)
            self.assertEqual({side.tag for side, _ in trace.rounds}, {tag})

    def test_a_bad_path_is_refused(self) -> None:
        setting = f"PARTIX_TRACE={self.directory}/none/t.json"
        done = self.launch("single", ["--"], [setting, "--"], wrapper=[CAPTURE])
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(
            done.stdout + done.stderr, "PARTIX_TRACE: rank 1 cannot write '.*t.json': No such file"
        )
        self.assertNotRegex(done.stdout, "(?m)^single$")

    def test_a_failed_write_is_reported(self) -> None:
        errors = self.succeed("varied", ["PARTIX_TRACE=/dev/full"], [])
        self.assertIn("the trace '/dev/full' is incomplete: No space left on device", errors)


class Hosts(Base):
    def setUp(self) -> None:
        super().setUp()
        if subprocess.run(["unshare", "--time", "--uts", "true"], check=False).returncode:
            self.skipTest("no time or UTS namespace can be made")

    def test_another_clock(self) -> None:
        ahead = ["unshare", "--time", "--monotonic", "5000", "--fork"]
        trace = self.trace("varied", self.tracing, ahead)
        timeline.check_whole(trace)
        self.assertTrue(0 < trace.summaries[1]["clock_error_ns"] < 1e9, trace.summaries)
        self.assertLess(max(trace.steps.values()), TIMEOUT_SECONDS * 1e6)

    def test_a_host_name_stays_text(self) -> None:
        name = b'a"b\\c\td\xff'
        code = f"import os, socket, sys; socket.sethostname({name!r})"
        code += "; os.execv(sys.argv[1], sys.argv[1:])"
        trace = self.trace(
            "single", [*self.tracing, "unshare", "--uts", sys.executable, "-c", code]
        )
        self.assertEqual(trace.processes[0], "rank 0 on " + name.decode("latin-1"))


class Routes(Base):
    def test_the_automatic_choice(self) -> None:
        private = "not mapped (a buffer is not from MPIX_Alloc_mem)"
        expected = [
            f"tag 0, 64 bytes: staged (one host, and the message fits in staging); {private}; "
            + "not single-copy (not over 512 KiB)",
            f"tag 1, 5242880 bytes: single-copy (the best that is left); {private}; "
            + "not staged (over 4 MiB)",
            "tag 2, 5242880 bytes: mapped (each side can address the other's buffer)",
        ]
        self.assertEqual(self.routes("three_routes"), expected)

    def test_a_wish(self) -> None:
        granted, _, refused = self.routes("three_routes", "PARTIX_ROUTE=staged")
        self.assertIn("staged (asked for by PARTIX_ROUTE or partix_route)", granted)
        self.assertRegex(refused, r"bytes: mapped .*; not staged \(over 4 MiB\)")

    def test_no_shared_memory(self) -> None:
        line, _, _ = self.routes("three_routes", "PARTIX_UCX_TLS=tcp,self")
        self.assertRegex(line, r"network \(.*UCX's settings allow no shared memory")

    def test_a_sender_that_cannot_follow(self) -> None:
        # Two ranks print these, so they come in either order.
        lines = self.routes("out_of_reach")
        move, chosen = sorted(line for line in lines if line.startswith("tag 1"))
        self.assertIn("400000 bytes: staged (", chosen)
        self.assertIn("moves to network (the sender cannot reach the receiver's memory)", move)

    def test_off_by_default(self) -> None:
        self.assertNotIn("partix:", self.succeed("three_routes", [], []))


class Nvtx(Base):
    def test_ranges_and_marks(self) -> None:
        tool = [
            f"NVTX_INJECTION64_PATH={os.environ['TEST_NVTX_TOOL']}",
            f"TEST_NVTX_LOG={self.file}",
        ]
        self.succeed("single", tool, [])
        calls = [line.split("|") for line in self.file.read_text().splitlines()]
        sending, receiving = "send to rank 1, tag 0", "receive from rank 1, tag 0"
        ranges = [("start", f"round: {side}", n) for side in (sending, receiving) for n in "123"]
        names = [f"ready: {sending}", f"sent: {sending}", f"arrived: {receiving}"]
        marks = [("mark", name, partition) for name in names for partition in "0123"]
        self.assertEqual(
            Counter((call, name, number) for call, _, name, number in calls if call != "end"),
            Counter(ranges + 3 * marks),
        )
        starts, ends = (sorted(c[1] for c in calls if c[0] == kind) for kind in ("start", "end"))
        self.assertEqual(starts, ends)


class Streams(Base):
    ROUNDS = 20

    def expect_gaps(self, route: str, *settings: str) -> None:
        cause = "partitions never marked: 2-3,5 (3 of the sender's 6)"
        lines = [side(0, self.ROUNDS + 1, route, cause) for side in (send, receive)]
        self.expect("stalled", self.ROUNDS + 1, lines, *settings)

    def test_a_stall_on_the_direct_route(self) -> None:
        self.expect_gaps("gpu-direct")

    def test_a_stall_through_staging(self) -> None:
        self.expect_gaps("mapped", "PARTIX_GPU_DIRECT=off")

    def test_the_move_is_shown_and_traced(self) -> None:
        _, move = self.routes("flowing", *self.tracing)
        found = re.search(r"moves to gpu-direct after round (\d+) ", move)
        assert found, move
        trace = timeline.read(self.file)
        timeline.check_whole(trace)
        self.assertEqual(len(trace.rounds), 2 * self.ROUNDS)
        for (_, number), event in trace.rounds.items():
            self.assertEqual(event["args"]["route"] == "gpu-direct", number > int(found[1]))

    def test_each_refusal_has_its_true_reason(self) -> None:
        two = "EMULATOR_GPUS=ab"
        for case, settings, reason in [
            ("flowing", ["PARTIX_GPU_DIRECT=off"], "PARTIX_GPU_DIRECT is off, on rank 0"),
            ("flowing", ["PARTIX_ROUTE=network"], "the pair is on the network route"),
            ("flowing", [two], "the two GPUs have no peer access"),
            (
                "flowing",
                [two, "EMULATOR_PEERS=access"],
                "the link between the two GPUs has no native",
            ),
            ("flowing", [two, "EMULATOR_PEERS=lossy"], "a test write did not reach the peer's GPU"),
            ("managed", [], "CUDA cannot export the buffer: it is not within one allocation"),
            ("without_prequests", [], "neither side has a Prequest"),
        ]:
            with self.subTest(reason):
                lines = "\n".join(self.routes(case, *settings))
                self.assertIn(f"not gpu-direct ({reason}", lines)
                self.assertNotIn("moves to", lines)

    def test_a_gpu_that_only_its_own_rank_sees(self) -> None:
        ranks = [["PARTIX_SHOW_ROUTES=on", f"EMULATOR_GPUS={gpu}"] for gpu in "ab"]
        self.assertIn("the peer's GPU is not visible", self.succeed("flowing", *ranks))

    def test_rounds_that_are_queued_ahead(self) -> None:
        self.assertIn("call MPIX_Pbuf_prepare", "".join(self.routes("queued_ahead")))


if __name__ == "__main__":
    result = unittest.main(argv=[sys.argv[0], PART], exit=False).result
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)
