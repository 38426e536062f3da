"""What the cap on the opportunity term does as the market gets busier."""

import hagglegym

NO_CAP = 1e6
DEALS = 100


def main() -> None:
    print("jobs a tick  cap   price/reward  served  fleet profit")
    for job_rate in (0.33, 0.66, 1.0, 1.5):
        for cap in (2, NO_CAP):
            settings = {"job_rate": job_rate, "opportunity_cap": cap}
            (result,) = hagglegym.evaluate_policies("market", "learner", settings=settings, deals=DEALS).results
            figures = result.statistics
            print(
                f"{job_rate:11}  {'none' if cap == NO_CAP else cap:<4}  {figures['market_price_to_reward']:12.3f}"
                f"  {figures['jobs_served']:6.1%}  {figures['total_welfare']:12.0f}"
            )


if __name__ == "__main__":
    main()
