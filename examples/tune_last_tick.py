"""Search `last_tick`'s options, one at a time, on deals that no result uses."""

import hagglegym

TUNING_SEED = 1000
DEALS = 300
CHOICES = {
    "margin": [0, 2, 4, 5, 6, 7, 8, 10],
    "undercut": [1, 2, 3],
    "charge_below": [0.1, 0.15, 0.2, 0.25, 0.3, 0.4],
    "top_up_below": [0.3, 0.35, 0.4, 0.5, 0.6, 0.8],
    "cheap": [0.8, 0.9, 1.0, 1.1, 1.3],
}


def main() -> None:
    best: dict[str, float] = {}
    for option in [*CHOICES] * 2:
        trials = [best | {option: value} for value in CHOICES[option]]
        names = ["last_tick:" + ",".join(f"{key}={value}" for key, value in trial.items()) for trial in trials]
        results = hagglegym.evaluate_policies("market", names, deals=DEALS, seed=TUNING_SEED).results
        best, result = max(zip(trials, results, strict=True), key=lambda pair: pair[1].mean)
        print(f"{result.mean:6.1f}  {result.policy}")


if __name__ == "__main__":
    main()
