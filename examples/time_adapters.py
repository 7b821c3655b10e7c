"""Prints the steps a CPU second of each adapter, without compilation, under random actions."""

import time

from jaxrts.adapters import GymEnv, GymVectorEnv, ParallelEnv


def rate(env, actions, ended, games=1):
    env.reset(seed=0)
    env.step(actions[0])
    start = time.process_time()
    for action in actions:
        if ended(env.step(action)):
            env.reset()
    return games * len(actions) / (time.process_time() - start)


for scenario in "standard", "hunt":
    env = GymEnv(scenario)
    actions = [env.action_space.sample() for _ in range(2000)]
    print(f"{scenario} GymEnv: {rate(env, actions, lambda step: step[2] or step[3]):,.0f}")

    zoo = ParallelEnv(scenario)
    actions = [{a: env.action_space.sample() for a in zoo.possible_agents} for _ in range(2000)]
    print(f"{scenario} ParallelEnv: {rate(zoo, actions, lambda _, z=zoo: not z.agents):,.0f}")

    for observation in "entities", "planes", "pixels":
        envs = GymVectorEnv(scenario, 64, observation=observation)
        actions = [envs.action_space.sample() for _ in range(300)]
        speed = rate(envs, actions, lambda _: False, envs.num_envs)
        print(f"{scenario} GymVectorEnv, 64 games, {observation}: {speed:,.0f}")
