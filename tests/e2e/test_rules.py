import pytest

# The second trial reports these after two healthy steps, and then hangs.
SCRIPT = """
    report() { step=$((step + 1)); echo "step=$step loss=$1 val_loss=${2:-$1} norm=${3:-1}"; }
    report 9; report 8
    if [ $1 = 1 ]; then report 7; report 6; report 5; exit; fi
    %s
    hold never
"""


@pytest.mark.parametrize(
    ("rule", "reports", "reason"),
    [
        ({"not_finite": {"metric": "norm"}}, "report 7 7 inf", "at step 3, norm became inf"),
        (
            {"rule": "not_decreasing", "patience": 2},
            "report 9; report 7; report 8; report 10",
            "at step 6, loss was not decreasing: its mean over 2 reports was 9, after 8",
        ),
        (
            {"rule": "plateau", "patience": 2, "min_delta": 0.5},
            "report 9; report 7; report 6.9; report 6.6",
            "at step 6, loss had not improved on 7 since step 4",
        ),
        (
            {"rule": "threshold", "metric": "norm", "above": 10, "patience": 2},
            "report 7 7 11; report 6; report 5 5 11; report 4 4 12",
            "at step 6, norm was 12, above 10",
        ),
        (
            {"rule": "threshold", "above": 7.5, "from_step": 3},
            "report 8",
            "at step 3, loss was 8, above 7.5",
        ),
        (
            "overfit",
            "report 7 7.5; report 5 6",
            "at step 4, val_loss was 6, over 10% above loss (5)",
        ),
        ("unchanged", "report 8; report 8.00001", "at step 4, loss had been 8.00001 for 3 reports"),
    ],
)
def test_a_rule_stops_the_sick_run_alone_and_says_why(project, rule, reports, reason):
    project.define(SCRIPT % reports, parameters={"x": [1, 2]}, rules=[rule]).run()
    healthy, sick = project.json("trials")
    assert (healthy["state"], sick["state"]) == ("completed", "stopped")
    assert sick["reason"].startswith(reason + " (rule `")
    assert sick["value"] is not None
    project.assert_nothing_left()


def test_a_silent_run_is_stopped(project):
    rules = {"stalled": {"after": "300ms"}}
    project.define("hold never", parameters={"x": [1]}, rules=rules).run(status=1)
    assert project.column("state") == ["stopped"]
    assert project.column("reason") == [
        "it printed and reported nothing for 300ms (rule `stalled`)"
    ]


def test_a_rule_that_never_sees_its_metric_warns(project):
    result = project.define(rules=[{"rule": "unchanged", "metric": "los"}]).run()
    assert "the rule `unchanged` never saw 'los'" in result.stderr


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"rules": ["plateu"]}, "Did you mean 'plateau'"),
        ({"rules": ["threshold"]}, "needs `above` or `below`"),
        ({"rules": [{"rule": "threshold", "above": 1, "below": 2}]}, "stops every run"),
        ({"rules": [{"rule": "plateau", "metric": "acc"}]}, "add `goal: minimize`"),
        ({"rules": [{"rule": "stalled", "patience": 1}]}, "unknown key 'patience'"),
        ({"evaluate": {"glob": "*"}}, "needs a `command`"),
        ({"evaluate": "./absent {checkpoint}"}, "absent"),
        ({"evaluate": {"command": "true", "every": 2, "latest": True}}, "exclude each other"),
        ({"metrics": {"files": "{step}.csv"}}, "unknown placeholder {step}"),
    ],
)
def test_a_wrong_block_is_refused_with_its_line(project, keys, complaint):
    error = project.define(**keys).run(status=2).stderr
    assert "study.yaml:" in error
    assert complaint in error
    assert not project.dir.exists()
