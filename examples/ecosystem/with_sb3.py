"""Plain Stable-Baselines3: MaskablePPO on a `SubprocVecEnv`, with its evaluation callback."""

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv

ID = "hagglegym:hagglegym/Ultimatum-v0"  # the prefix has each process import the package
TABLE = {"against": ["proud"], "coins": 10, "illegal": "raise"}
STEPS = 1536


def processes(count: int, seed: int) -> VecEnv:
    return make_vec_env(ID, count, seed, env_kwargs=TABLE, vec_env_cls=SubprocVecEnv)


def main() -> None:
    training, testing = processes(2, seed=0), processes(1, seed=1000)
    model = MaskablePPO("MlpPolicy", training, n_steps=128, batch_size=256, learning_rate=0.003, gamma=1.0, seed=0)
    model.learn(STEPS, MaskableEvalCallback(testing, n_eval_episodes=200, eval_freq=128, deterministic=False))
    training.close(), testing.close()


if __name__ == "__main__":
    main()
