"""TorchRL: two masked PPO agents learn to agree in the ultimatum game."""

import torch
from tensordict.nn import InteractionType, TensorDictModule
from torchrl.envs import MarlGroupMapType, PettingZooWrapper
from torchrl.modules import MaskedCategorical, MultiAgentMLP, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss, ValueEstimators

import hagglegym

ITERATIONS, EPOCHS, STEPS = 6, 8, 300
OBSERVATION, LOGITS, VALUE = ("agents", "observation", "observation"), ("agents", "logits"), ("agents", "state_value")


def main() -> None:
    torch.manual_seed(0)
    game = hagglegym.parallel_env("ultimatum", coins=10, illegal="raise", flat_info=True)
    env = PettingZooWrapper(game, group_map=MarlGroupMapType.ALL_IN_ONE_GROUP, categorical_actions=True, seed=0)

    def network(outputs: int, key: tuple[str, str]) -> TensorDictModule:
        inputs = game.observation_space("player_0")["observation"].shape[0]
        mlp = MultiAgentMLP(inputs, outputs, n_agents=2, centralized=False, share_params=False, depth=1, num_cells=32)
        return TensorDictModule(mlp, [OBSERVATION], [key])

    actor = ProbabilisticActor(
        network(len(game.game.actions), LOGITS),
        in_keys={"logits": LOGITS, "mask": ("agents", "action_mask")},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
        default_interaction_type=InteractionType.RANDOM,
        return_log_prob=True,
    )
    loss = ClipPPOLoss(actor, network(1, VALUE))
    ends = {"done": ("agents", "done"), "terminated": ("agents", "terminated")}
    loss.set_keys(reward=env.reward_key, action=env.action_key, value=VALUE, **ends)
    loss.make_value_estimator(ValueEstimators.GAE, gamma=1.0, lmbda=1.0)
    optimiser = torch.optim.Adam(loss.parameters(), lr=0.02)

    for _ in range(ITERATIONS):
        with torch.no_grad():
            batch = env.rollout(STEPS, actor, break_when_any_done=False)
            loss.value_estimator(batch, params=loss.critic_network_params)
        print(f"coins shared out of 10: {batch['next', *env.reward_key].sum() / batch['next', 'done'].sum():.2f}")
        for _ in range(EPOCHS):
            parts = loss(batch)
            optimiser.zero_grad()
            (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
            optimiser.step()


if __name__ == "__main__":
    main()
