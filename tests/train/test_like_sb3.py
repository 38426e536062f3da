"""Our PPO and Stable-Baselines3's go through the same methods, callbacks and wrappers, and users see the same."""

import inspect
import io
import json
import zipfile
from collections import defaultdict

import numpy as np
import pytest
import stable_baselines3
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable import evaluation as masked_evaluation
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common import callbacks, vec_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import hagglegym
from hagglegym import PPO, UsageError
from hagglegym.baselines.policies.sb3.files import pickle_in
from tests.train.test_seated_models import Stepping, VecStepping

pytestmark = pytest.mark.filterwarnings(
    "ignore:Training and eval env",
    "ignore:Evaluation environment",
    "ignore:rich is",
    "ignore:You have specified a mini",
)

# Whatever is played, each game lasts 3 steps. Against this opponent it pays from 9 to 15.
TABLE = {"against": "always_share", "rounds": 3}
OTHER_FIGURES = ("train/", "time/fps", "time/time_elapsed", "rollout/ep_rew_mean", "eval/mean_reward")


def tables(count=2):
    return hagglegym.vec_env("dilemma", count, **TABLE)


def monitored():
    return VecMonitor(tables())


def made(algorithm, env, **options):
    return algorithm("MlpPolicy", env, **{"n_steps": 4, "batch_size": 8, "n_epochs": 1, "seed": 0, **options})


def alike(program, ours=tables, theirs=monitored):
    """What a program makes of a model, if that is the same for ours and for theirs. They need a monitor to log."""
    seen = program(made(PPO, ours()))
    assert seen == program(made(stable_baselines3.PPO, theirs()))
    return seen


class Log(KVWriter):
    def __init__(self, model):
        self.values = defaultdict(list)
        self.excluded = {}
        model.set_logger(Logger(None, [self]))

    def write(self, values, excluded, step=0):
        self.excluded |= excluded
        for key, value in values.items():
            self.values[key].append(value)

    def counts(self):
        return {key: values for key, values in self.values.items() if not key.startswith(OTHER_FIGURES)}


def test_it_has_every_public_method_with_their_parameters():
    for name, theirs in inspect.getmembers(stable_baselines3.PPO, inspect.isroutine):
        if not name.startswith("_") and name != "collect_rollouts":  # theirs is handed a buffer, and we have none
            parameters = list(inspect.signature(theirs).parameters)
            assert list(inspect.signature(getattr(PPO, name)).parameters)[: len(parameters)] == parameters, name


@pytest.mark.parametrize("ours", [tables, monitored, lambda: hagglegym.batch("dilemma", 2, **TABLE)])
def test_learning_calls_back_and_counts_alike(ours):
    class Listener(callbacks.BaseCallback):
        def _on_training_start(self):
            heard.append(
                (self.locals["total_timesteps"], self.locals["tb_log_name"], self.locals["self"] is self.model)
            )

        def _on_rollout_start(self):
            heard.append("start")

        def _on_step(self):
            lengths = [info["episode"]["l"] for info in self.locals["infos"] if "episode" in info]
            shapes = [np.shape(self.locals[name]) for name in ("actions", "rewards")]
            heard.append((self.num_timesteps, self.locals["dones"].tolist(), lengths, shapes))
            return self.num_timesteps < 22

        def _on_rollout_end(self):
            heard.append("end")

        def _on_training_end(self):
            heard.append("over")

    def program(model):
        heard.clear()
        for steps, reset in (9, True), (100, False), (1, True):
            assert model.learn(steps, Listener(), log_interval=None, reset_num_timesteps=reset) is model
            heard.append((model.num_timesteps, model._n_updates))
        return heard.copy()

    heard = []
    assert (116, "PPO", True) in alike(program, ours)


def test_the_logger_gets_the_same_keys():
    class Succeeding(VecStepping):
        def step_wait(self):
            *rest, infos = super().step_wait()
            return *rest, [{**info, "is_success": row == 0} for row, info in enumerate(infos)]

    def program(model):
        log = Log(model)
        model.learn(32, log_interval=2)
        assert all(9 <= mean <= 15 for mean in log.values["rollout/ep_rew_mean"])
        return log.excluded, log.counts(), log.values["train/learning_rate"][-1] == model.learning_rate

    assert len(alike(program)[0]) == 16
    assert alike(program, *[lambda: Succeeding(monitored())] * 2)[1]["rollout/success_rate"] == [0.5, 0.5]


def test_the_logged_losses_mean_the_same():
    """With even odds, values of 0 and one minibatch, the first update's figures depend only on the moves played."""

    def figures(algorithm, last_layers, **options):
        model = made(algorithm, monitored(), gamma=0.0, ent_coef=0.1, **options)
        for name in last_layers:
            torch.nn.init.zeros_(getattr(model.policy, name).weight)
        rewards = []
        model.learn(8, lambda local, _: rewards.extend(local["rewards"]) or True, log_interval=None)
        logged = {key[6:]: value for key, value in model.logger.name_to_value.items()}
        assert logged.pop("value_loss") == pytest.approx(np.mean(np.square(rewards)))
        assert logged.pop("loss") == pytest.approx(np.mean(np.square(rewards)) / 2 - 0.1 * np.log(2), abs=1e-5)
        return logged

    ours = figures(PPO, ["actor", "critic"], reward_scale=1, learning_rate=3e-4)
    assert ours == pytest.approx(figures(stable_baselines3.PPO, ["action_net", "value_net"]), abs=1e-6)


def evaluating(folder, **options):
    return callbacks.EvalCallback(monitored(), n_eval_episodes=2, eval_freq=3, verbose=0, log_path=folder, **options)


CALLBACKS = {
    "CheckpointCallback": lambda folder: callbacks.CheckpointCallback(3, folder),
    "EvalCallback": lambda folder: evaluating(folder, best_model_save_path=folder),
    "StopTrainingOnRewardThreshold": lambda folder: evaluating(
        folder, callback_on_new_best=callbacks.StopTrainingOnRewardThreshold(9)
    ),
    "StopTrainingOnNoModelImprovement": lambda folder: evaluating(
        folder, callback_after_eval=callbacks.StopTrainingOnNoModelImprovement(0)
    ),
    "StopTrainingOnMaxEpisodes": lambda _: callbacks.StopTrainingOnMaxEpisodes(2),
    "EveryNTimesteps": lambda folder: callbacks.EveryNTimesteps(6, callbacks.CheckpointCallback(1, folder)),
    "LogEveryNTimesteps": lambda _: callbacks.LogEveryNTimesteps(6),
    "ConvertCallback": lambda _: lambda local, _: not local["dones"].any(),
    "CallbackList": lambda folder: [evaluating(folder), callbacks.StopTrainingOnMaxEpisodes(2)],
    "ProgressBarCallback": lambda _: callbacks.ProgressBarCallback(),
}


def test_no_stock_callback_is_left_out():
    stock = {name for name, kind in vars(callbacks).items() if inspect.isclass(kind) and hasattr(kind, "on_step")}
    assert stock == {*CALLBACKS, "BaseCallback", "EventCallback"}


@pytest.mark.parametrize("name", CALLBACKS)
def test_stock_callbacks_do_the_same(name, tmp_path):
    def program(model):
        model.lr_schedule = lambda _: 0.0  # so that neither improves
        folder = tmp_path / type(model).__module__
        log = Log(model)
        model.learn(24, CALLBACKS[name](str(folder)))
        for file in folder.glob("*.zip"):
            assert type(model).load(file).num_timesteps <= model.num_timesteps
        return model.num_timesteps, sorted(file.name for file in folder.glob("*")), log.counts()

    steps, _, _ = alike(program)
    assert (steps < 24) == name.startswith(("Stop", "Convert", "CallbackList"))


def test_callbacks_that_count_environments_count_every_learner():
    def self_play():
        return made(PPO, hagglegym.batch("ultimatum", 2, skip_forced=True, rounds=1))

    assert self_play().learn(100, callbacks.StopTrainingOnMaxEpisodes(3)).num_timesteps == 3 * 4
    bar = callbacks.ProgressBarCallback()
    self_play().learn(8).learn(16, bar, reset_num_timesteps=False)
    assert bar.pbar.n == bar.pbar.total == 16


@pytest.mark.parametrize(
    ("kind", "memory"), [(callbacks.EvalCallback, 0), (callbacks.EvalCallback, 8), (MaskableEvalCallback, 8)]
)
def test_evaluation_gives_what_it_earns_with_its_masks_and_memory(kind, memory):
    def market():
        env = hagglegym.vec_env("market", 1, against="courier", ticks=60, illegal="raise")
        env.seed(1)
        return env

    model = made(PPO, market(), learning_rate=0, policy_kwargs={"memory": memory})
    with torch.no_grad():  # so that its moves depend on all that it sees
        for weights in model.policy.parameters():
            weights.normal_(0, 0.3, generator=torch.Generator().manual_seed(weights.numel()))
    callback = kind(market(), n_eval_episodes=1, eval_freq=1, verbose=0)
    model.learn(4, [callbacks.EveryNTimesteps(4, callback)])

    env = market()
    observation, state, done, earned = env.reset(), None, False, 0.0
    while not done:
        action, state = model.predict(observation, state, deterministic=True, action_masks=env.action_masks())
        observation, (reward,), (done,), _ = env.step(action)
        earned += reward
    assert earned and callback.last_mean_reward == pytest.approx(earned, rel=1e-5)


def test_evaluation_without_its_masks_or_memory_is_refused(tmp_path):
    env = hagglegym.vec_env("ultimatum", 2, illegal="raise")
    model = made(PPO, env).learn(8)
    model.save(tmp_path / "model")
    for each in model, model.policy, PPO.load(tmp_path / "model"):
        with pytest.raises(UsageError, match="action_masks"):
            evaluate_policy(each, env)
    assert np.array_equal(env.action_masks(), env.tables.observe()[1])
    for each in model, made(MaskablePPO, env):
        assert len(masked_evaluation.evaluate_policy(each, env, 2, return_episode_rewards=True)[0]) == 2
    with pytest.raises(UsageError, match="needs the `state`"):
        masked_evaluation.evaluate_policy(made(PPO, tables(), policy_kwargs={"memory": 4}), tables())


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_memory_moves_on_at_a_forced_move_only_if_it_did_in_training(wrapped):
    env = hagglegym.vec_env("ultimatum", 2, skip_forced=False)
    made(PPO, VecMonitor(env) if wrapped else env, policy_kwargs={"memory": 4}).learn(8).save(file := io.BytesIO())
    forced = np.eye(env.action_space.n)[:2]
    _, (memory,) = PPO.load(file).predict(env.reset(), action_masks=forced)
    assert memory.any() == wrapped


def gym_tables(**options):
    return make_vec_env("hagglegym/Dilemma-v0", 2, env_kwargs={**TABLE, "render_mode": None}, **options)


WRAPPERS = {
    "DummyVecEnv": gym_tables,
    "SubprocVecEnv": lambda: gym_tables(vec_env_cls=vec_env.SubprocVecEnv, vec_env_kwargs={"start_method": "fork"}),
    "VecNormalize": lambda: VecNormalize(monitored()),
    "VecFrameStack": lambda: vec_env.VecFrameStack(monitored(), 2),
    "VecCheckNan": lambda: vec_env.VecCheckNan(monitored(), raise_exception=True),
    "a reward wrapper": lambda: gym_tables(wrapper_class=Stepping, wrapper_kwargs={"rewards": 100}),
    "a VecEnv reward wrapper": lambda: VecStepping(monitored(), rewards=100),
    "one without a monitor": lambda: VecStepping(tables(), rewards=100),
    "an id": lambda: "hagglegym/Dilemma-v0",
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_wrappers_work_alike(name):
    def program(model):
        log = Log(model)
        try:
            model.learn(16)
            actions, _ = model.predict(model.get_env().reset())
        finally:
            model.get_env().close()
        true_returns = [9 <= episode["r"] <= 15 for episode in model.ep_info_buffer if episode["l"] == 3]
        return log.counts(), true_returns, actions.shape, model.get_vec_normalize_env() is None

    assert all(alike(program, WRAPPERS[name], WRAPPERS[name])[1])


@pytest.mark.parametrize("wrap", [VecNormalize, lambda env: vec_env.VecCheckNan(VecNormalize(VecNormalize(env)))])
def test_without_a_monitor_it_logs_true_returns(wrap):
    ours, watched = (made(PPO, wrap(env())).learn(32).ep_info_buffer for env in (tables, monitored))
    assert len(ours) == 10
    assert [(episode["r"], episode["l"]) for episode in ours] == [(episode["r"], episode["l"]) for episode in watched]


def test_predict_answers_alike():
    def program(model):
        batch = tables(50).reset()
        answers = [model.predict(seen, deterministic=sure) for seen in (batch, batch[0]) for sure in (True, False)]
        with pytest.raises(ValueError, match="Unexpected observation shape"):
            model.predict(batch[:, 1:])
        model.set_random_seed(1)
        first, _ = model.predict(batch)
        model.set_random_seed(1)
        model.set_random_seed(None)
        assert np.array_equal(first, model.predict(batch)[0])
        assert evaluate_policy(model.learn(8), monitored(), 2, return_episode_rewards=True)[1] == [3, 3]
        return [(actions.shape, actions.dtype, len(np.unique(actions)), state) for actions, state in answers]

    alike(program)


def test_saving_loading_and_parameters_work_alike(tmp_path):
    def same_weights(model, policy):
        return np.array_equal(model.policy.parameters_to_vector(), policy.parameters_to_vector())

    def program(model):
        algorithm, file = type(model), io.BytesIO()
        model.note = "kept"
        model.learn(8).save(tmp_path / "model")
        model.save(file, exclude=["note"])
        model.policy.save(tmp_path / "policy")
        loaded = algorithm.load(tmp_path / "model", tables(4), n_steps=2, custom_objects={"gamma": 0.5})
        assert same_weights(model, loaded.policy) and same_weights(model, algorithm.load(file).policy)
        assert same_weights(model, type(model.policy).load(tmp_path / "policy"))
        for source in model.get_parameters(), tmp_path / "model":
            other = made(algorithm, tables(), seed=1)
            other.set_parameters(source)
            assert same_weights(model, other.policy)
        model.train()
        assert not same_weights(model, loaded.policy)
        (tmp_path / "text.zip").write_text("not a model")
        for name, error in ("absent", FileNotFoundError), ("text.zip", ValueError):
            with pytest.raises(error):
                algorithm.load(tmp_path / name)
        with pytest.raises(ValueError, match="spaces do not match"):
            algorithm.load(tmp_path / "model", hagglegym.vec_env("auction"))
        loaded.learn(1, reset_num_timesteps=False)
        notes = loaded.note, hasattr(algorithm.load(file), "note")
        return notes, loaded.num_timesteps, loaded.gamma, sorted(model.get_parameters())

    assert alike(program) == (("kept", False), 16, 0.5, ["policy", "policy.optimizer"])
    with pytest.raises(UsageError, match=r"not saved by hagglegym\.PPO"):
        PPO.load(tmp_path / "model")


@pytest.mark.parametrize("force_reset", [True, False])
def test_set_env_moves_the_learning(force_reset):
    def program(model):
        before, after = model.learn(8).get_env(), monitored()
        after.reset()
        model.set_env(after, force_reset)
        model.learn(8, reset_num_timesteps=False)
        return model.get_env() is after, before.episode_count, after.episode_count

    assert alike(program, monitored) == (True, 2, 2)


def test_a_saved_model_names_none_of_our_modules(tmp_path):
    made(PPO, hagglegym.vec_env("market", 2), critic=True).learn(1).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        pickles = [pickle_in(entry) for entry in json.loads(archive.read("data")).values()]
        parts = [*pickles, *map(archive.read, archive.namelist())]
    assert any(pickles) and not any(b"hagglegym" in part for part in parts)
