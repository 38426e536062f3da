"""Our own PPO, set up from a recipe."""

import math

import torch

from hagglegym.baselines.runs.folder import OUR_PPO
from hagglegym.envs.adapters.arrays import Batch
from hagglegym.envs.core.errors import UsageError
from hagglegym.train.learner import ModelLearner
from hagglegym.train.ppo.sb3.model import PPO


class PPOLearner(ModelLearner):
    model: PPO

    def _make_model(self, device: torch.device) -> PPO:
        plan = self.plan
        recipe = plan.recipe
        if recipe.seats == "separate":
            raise UsageError(f"{OUR_PPO} shares one network among its seats. For separate ones, use preset=sb3.")
        tables = plan.tables._replace(against=()) if recipe.all_seats else plan.tables
        count = math.ceil(recipe.envs / (tables.game.players if recipe.all_seats else recipe.learners))
        env = tables.make(Batch, count, learners=recipe.learners)

        shape = dict(recipe.network)
        if plan.network is not None:
            maker = plan.network if hasattr(plan.network, "__qualname__") else type(plan.network)
            shape |= {"network": plan.network, "module": f"{maker.__module__}:{maker.__qualname__}"}
        rate = recipe.learning_rate  # a saved model pickles its schedule, which should not bring the recipe along
        decay = recipe.decay
        arguments = recipe.arguments_of(PPO, learning_rate=lambda left: rate * left**decay, seed=plan.run.seed)
        model = PPO(env=env, batch_size=recipe.minibatch_size(), policy_kwargs=shape, device=device, **arguments)
        self.network = model.policy.architecture
        return model

    def _on_rollout_start(self) -> None:
        """Few tables finish games sooner, which teaches the basics. Many are quicker, and finish better."""
        recipe = self.plan.recipe
        if recipe.early_steps:
            share = min(max(self.model.num_timesteps / recipe.early_steps, 1 / 8), 1)
            self.model.play_only(share)
            self.model.batch_size = recipe.minibatch_size(share)
        super()._on_rollout_start()
