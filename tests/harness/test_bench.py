"""The benchmark's own logic, and a tiny run of it."""

import pytest

from bench.cases import Case, all_cases, borrowed, pick, schedule
from bench.measure import Usage
from bench.report import Row, render, write_into
from bench.targets import Result, targets
from bench.trips import all_trips
from cluster.process import REPOSITORY, install, run
from support.binary import environment

LADLE_CASE = Case("import", "events", "avro", "local", "ladle")


def test_ladle_and_the_drain_take_turns():
    cases = pick(["events", "avro", "ladle"])
    assert [case.tool for case, _ in schedule(cases) if not case.variant] == ["drain", "ladle"] * 3
    assert sorted(str(case) for case, is_last in schedule(cases) if is_last) == sorted(map(str, cases))


def test_a_target_is_met_missed_or_not_measured():
    results = {LADLE_CASE: Result(3.2, 1, 20), LADLE_CASE.floor: Result(2, 1, 9)}
    row = Row("case", results[LADLE_CASE], None, floor=2, command_line=2.8, targets=list(targets(results)))
    assert row.cells[:3] == ["3.200", "**1.60**", "1.40"]
    assert row.cells[-1].split("; ") == [
        "**time ÷ drain 1.60 (≤ 1.2)**",
        "peak memory 20 MiB (≤ 64)",
        "memory ÷ a tenth of the rows not measured (≤ 1.1)",
    ]


def test_results_replace_only_their_own_rows_of_the_page(tmp_path):
    def rows(**seconds):
        return {name: Row(name, Usage(wall, 1, 1), None).cells for name, wall in seconds.items()}

    page = tmp_path / "page.md"
    page.write_text("# Title\n\n## Results\n\nThen.\n\n" + render(rows(old=1, kept=2, gone=3)))
    write_into(page, "Now.", rows(old=4, added=5), ["added", "old", "kept"])
    assert page.read_text() == "# Title\n\n## Results\n\nNow.\n\n" + render(rows(added=5, old=4, kept=2))


def test_an_import_that_only_serves_as_a_floor_keeps_its_row():
    assert list(map(str, borrowed(["refresh"]))) == ["import lineitem avro local ladle"]
    assert borrowed(["standard"]) == []


def test_no_two_cases_share_a_row():
    names = [*map(str, all_cases()), *(trip.name(way) for trip in all_trips() for way in trip.directions)]
    assert len(names) == len(set(names))


@pytest.mark.slow
def test_a_tiny_benchmark_checks_its_outputs():
    command = ["make", "bench", "ROWS=3000", "K=import,export lineitem,sample,arrays local ladle,ladle-cli,orc"]
    report = run(command, env=environment({"MAKEFLAGS": None, "VARIANT": None}), cwd=REPOSITORY)
    assert "time ÷ drain" in report and "time ÷ psql" in report and "| export arrays orc local" in report
    assert "No result" not in report


@pytest.mark.slow
def test_the_benchmarks_digest_ignores_order_and_sees_a_moved_value(tmp_path):
    install("bench")
    from bench.verify import digest

    def digest_of(rows):
        (tmp_path / "rows.csv").write_text("a,b\n" + rows)
        return digest([tmp_path / "rows.csv"], "csv", {"a": "integer", "b": "text"})

    assert digest_of("1,x\n2,\n") == digest_of("2,\n1,x\n")
    assert digest_of("1,x\n2,\n") != digest_of("1,\n2,x\n")
    assert digest_of("1,x\n2,\n") != digest_of('1,x\n2,""\n')
