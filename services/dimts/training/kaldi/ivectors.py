"""The extractor of i-vectors, which tell the network about the voice and the room."""

from dimts.training.kaldi.bench import Bench

DIMENSION = 24
PERIOD = 30  # frames
_GAUSSIANS, _FEATURES, _PASSES = 64, 30, 4
_SPLICE = ("--left-context=2", "--right-context=2")
_SELECTED, _LEAST_POSTERIOR, _POSTERIOR_SCALE = 5, 0.025, 0.1  # neighbouring frames are far from independent
_SETTINGS = (
    *("--splice-config=splice.conf", "--cmvn-config=online_cmvn.conf", "--global-cmvn-stats=global_cmvn.stats"),
    *("--lda-matrix=final.mat", "--diag-ubm=final.dubm", "--ivector-extractor=final.ie"),
    *(f"--num-gselect={_SELECTED}", f"--min-post={_LEAST_POSTERIOR}", f"--posterior-scale={_POSTERIOR_SCALE}"),
    *(f"--ivector-period={PERIOD}", "--max-remembered-frames=1000", "--max-count=100"),
)


def train_extractor(bench: Bench, features: list[str]) -> None:
    bench.write("splice.conf", _SPLICE)
    bench.write("online_cmvn.conf", ["# Kaldi's defaults"])
    bench.write("ivector_extractor.conf", _SETTINGS)
    raw = f"cat {' '.join(features)}"
    normalised = f"{raw} | apply-cmvn-online global_cmvn.stats ark:- ark:-"
    spliced = "splice-feats --config=splice.conf ark:- ark:- | subsample-feats --n=2 ark:- ark:-"
    bench.run(f"{raw} | compute-cmvn-stats ark:- global_cmvn.stats")
    bench.run(
        f"{normalised} | {spliced} | est-pca --dim={_FEATURES} --normalize-variance --normalize-mean ark:- final.mat"
    )

    # Gaussians are chosen by normalised features, but the i-vector describes the raw ones.
    bench.run(f"{normalised} | {spliced} | transform-feats final.mat ark:- ark:normalised")
    bench.run(f"{raw} | {spliced} | transform-feats final.mat ark:- ark:raw")
    bench.run(
        f"gmm-global-init-from-feats --num-gauss={_GAUSSIANS} --num-gauss-init={_GAUSSIANS // 2} --num-iters=12 "
        "--num-frames=60000 --num-threads=1 ark:normalised final.dubm"
    )
    bench.run(
        f"gmm-global-get-post --n={_SELECTED} --min-post={_LEAST_POSTERIOR} final.dubm ark:normalised ark:- "
        f"| scale-post ark:- {2 * _POSTERIOR_SCALE} ark:posteriors"
    )
    bench.run(
        "gmm-global-to-fgmm final.dubm - "
        f"| ivector-extractor-init --ivector-dim={DIMENSION} --use-weights=false - final.ie"
    )
    for done in range(_PASSES):
        bench.run("ivector-extractor-acc-stats --num-threads=1 final.ie ark:raw ark:posteriors ivector.stats")
        bench.run("ivector-extractor-est --num-threads=1 final.ie ivector.stats final.ie")
        bench.show("Training the i-vector extractor", (done + 1) / _PASSES)


def extract(bench: Bench, features: str, keys: list[str], target: str) -> None:
    """Each clip is its own speaker, as it is in recognition."""
    bench.run(
        "ivector-extract-online2 --config=ivector_extractor.conf --num-threads=1 "
        f"ark:- ark,s,cs:{features} ark:{target}",
        "".join(f"{key} {key}\n" for key in keys).encode(),
    )
