"""What the children of a population inherit, and what happens when they fail."""

PBT = {
    "command": "./trial.sh {x} {budget}",
    "parameters": {"x": {"int": [16, 100000]}},
    "search": {"method": "pbt", "population": 2, "interval": 2, "quantile": 0.5},
    "stopping": {"max_steps": 4},
    "seed": 1,
}


def test_children_that_cannot_load_their_parents_checkpoint_do_not_breed_for_ever(project):
    script = """
    model=$ASSAY_CHECKPOINT_DIR/model
    [ -e $model ] && [ $(cat $model) != $1 ] && exit 1
    echo $1 >$model; echo step=$2 loss=$1"""
    project.define(script, **PBT).run()
    assert sorted(project.column("state")) == ["completed", "failed", "failed", "stopped"]


def test_a_child_that_starts_over_gets_the_same_checkpoint_again(project):
    script = """
    step=$ASSAY_CHECKPOINT_DIR/step; saved=$(cat $step || echo 0)
    [ $ASSAY_TRIAL = 2 ] && note $saved
    [ $ASSAY_TRIAL = 2 ] && [ ! -e open-mended ] && exit 1
    echo $2 >$step; echo step=$2 loss=$1"""
    project.define(script, **PBT).run()
    project.release("mended")
    project.command("retry", 2)
    assert project.ledger()[:2] == ["2", "2"]


def test_training_does_not_run_on_while_its_rung_is_being_evaluated(project):
    # The evaluation of step 2 ends only when its trial's training has been told to end.
    script = """
    trap 'touch $ASSAY_CHECKPOINT_DIR/../halted; exit' TERM
    saved=$(ls $ASSAY_CHECKPOINT_DIR | wc -l); note $ASSAY_TRIAL $saved
    for ((step = saved + 1; step <= 4; step++)); do
      echo $1 >$ASSAY_CHECKPOINT_DIR/m-$step.pt
      [ $step = 2 ] && { hold never & wait; }
    done; true"""
    judge = """
    if [ $ASSAY_TRIAL -lt 2 ] && [ ${1##*/} = m-2.pt ]; then
      until [ -e ${1%/*}/../halted ]; do sleep 0.02; done
    fi
    echo loss=$(cat $1)"""
    project.write("judge.sh", judge)
    evaluate = {"command": "sh judge.sh {checkpoint}", "glob": "checkpoints/*.pt"}
    keys = PBT | {"command": "./trial.sh {x}", "evaluate": evaluate, "parallel": 2}
    project.define(script, **keys).run()
    assert "2 2" in project.ledger() and "failed" not in project.column("state")
