"""All knowledge of what earlier releases stored."""

# Classes that a Stable-Baselines3 `.zip` from 0.1.0 may have pickled, and where they are now.
MOVED_NAMES = {
    "hagglegym.baselines.learned.actor_critic:ActorCritic": "hagglegym.baselines.policies.sb3.policy:MlpPolicy",
    "hagglegym.baselines.learned.bodies:Entities": "hagglegym.baselines.networks.bodies:Entities",
    "hagglegym.baselines.learned.networks:Network": "hagglegym.baselines.networks.sb3:Network",
    "hagglegym.train.ppo.algorithm:PPO": "hagglegym.train.ppo.sb3.model:PPO",
}


def present_name(module: str, name: str) -> tuple[str, str]:
    """The module and the name under which a pickled class, or a method of one, is found today."""
    owner, dot, member = name.partition(".")
    pickled = f"{module}:{owner}"
    module, owner = MOVED_NAMES.get(pickled, pickled).split(":")
    return module, owner + dot + member
