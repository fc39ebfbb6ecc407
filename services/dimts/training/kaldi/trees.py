"""The states of each phone, and the decision tree that ties them across contexts."""

from dimts.training.kaldi.bench import Bench
from dimts.training.kaldi.lexicon import PHONES

THREE_STATES = " ".join(
    f"<State> {state} <PdfClass> {state} <Transition> {state} 0.7 <Transition> {state + 1} 0.3 </State>"
    for state in range(3)
)
# A chain model's phone sounds one way in its first frame and another in the rest, and may last a single frame.
ONE_STATE = "<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 <Transition> 0 0.5 <Transition> 1 0.5 </State>"


def start_model(bench: Bench, name: str, states: str, features: str) -> None:
    """Writes NAME.topo, and NAME.mdl and NAME.tree for phones without context that all sound the same."""
    phones = " ".join(map(str, PHONES))
    last = states.count("</State>")
    entry = f"<TopologyEntry> <ForPhones> {phones} </ForPhones> {states} <State> {last} </State> </TopologyEntry>"
    bench.write(f"{name}.topo", [f"<Topology> {entry} </Topology>"])
    bench.run(f"gmm-init-mono --train-feats=ark:{features} {name}.topo 39 {name}.mdl {name}.tree")


def grow_tree(bench: Bench, name: str, start: str, features: str, alignments: str, width: int, leaves: int) -> None:
    """Writes NAME.tree and NAME.mdl. A context of `width` 2 is the phone before; of 3, also the one after."""
    context = f"--context-width={width} --central-position=1"
    bench.write("phones.int", map(str, PHONES))
    bench.write("roots.int", (f"shared split {phone}" for phone in PHONES))
    bench.run(f"acc-tree-stats {context} --ci-phones={PHONES[0]} {start}.mdl {features} {alignments} {name}.stats")
    bench.run(f"cluster-phones {context} {name}.stats phones.int {name}.questions")
    bench.run(f"compile-questions {context} {start}.topo {name}.questions {name}.qst")
    bench.run(f"build-tree {context} --max-leaves={leaves} {name}.stats roots.int {name}.qst {start}.topo {name}.tree")
    bench.run(f"gmm-init-model {name}.tree {name}.stats {start}.topo {name}.mdl")
