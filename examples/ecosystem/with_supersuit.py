"""SuperSuit: four bidders share one PPO policy, and learn not to overpay at auction."""

import numpy as np
import supersuit
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env import VecMonitor

import hagglegym

ITERATIONS, STEPS = 6, 2048


def main() -> None:
    env = hagglegym.parallel_env("auction", max_value=10)
    env = supersuit.observation_lambda_v0(env, lambda view, _: view["observation"], lambda space: space["observation"])
    env.reset(seed=0)  # each copy that SuperSuit makes gets deals of its own from this seed
    env = supersuit.pettingzoo_env_to_vec_env_v1(env)
    env = VecMonitor(supersuit.concat_vec_envs_v1(env, 4, base_class="stable_baselines3"))
    set_random_seed(0)  # PPO(seed=0) would call seed(), which SuperSuit's vector environments lack
    model = PPO("MlpPolicy", env, n_steps=32, batch_size=256, n_epochs=4, learning_rate=0.003, stats_window_size=512)
    for _ in range(ITERATIONS):
        model.learn(STEPS, reset_num_timesteps=False)
        print(f"profit of a bidder: {np.mean([episode['r'] for episode in model.ep_info_buffer]):.2f}")


if __name__ == "__main__":
    main()
