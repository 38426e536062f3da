"""RLlib: a proposer and a responder, each with its own masked policy, learn to agree in the ultimatum game."""

from gymnasium import spaces
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule

import hagglegym

ITERATIONS = 9
POLICIES = {"player_0": "proposer", "player_1": "responder"}


def renamed(view: dict) -> dict:
    """RLlib's masking module wants the key `observations`."""
    return {"observations": view["observation"], "action_mask": view["action_mask"]}


class Ultimatum(ParallelPettingZooEnv):
    def __init__(self, config: dict) -> None:
        super().__init__(hagglegym.parallel_env("ultimatum", coins=10, illegal="raise"))
        self.observation_space = spaces.Dict(
            {agent: spaces.Dict(renamed(space)) for agent, space in self.observation_space.items()}
        )

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple:
        views, infos = super().reset(seed=seed, options=options)
        return {agent: renamed(view) for agent, view in views.items()}, infos

    def step(self, actions: dict) -> tuple:
        views, *rest = super().step(actions)
        return {agent: renamed(view) for agent, view in views.items()}, *rest


def main() -> None:
    algorithm = (
        PPOConfig()
        .environment(Ultimatum, disable_env_checking=True)  # its check ignores masks, which `illegal="raise"` refuses
        .env_runners(num_env_runners=0)
        .multi_agent(policies=list(POLICIES.values()), policy_mapping_fn=lambda agent, *_, **__: POLICIES[agent])
        .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config={"fcnet_hiddens": [32]}))
        .training(train_batch_size_per_learner=400, minibatch_size=100, num_epochs=4, lr=0.01)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(ITERATIONS):
        print(f"coins shared out of 10: {algorithm.train()['env_runners']['episode_return_mean']:.2f}")
    algorithm.stop()


if __name__ == "__main__":
    main()
