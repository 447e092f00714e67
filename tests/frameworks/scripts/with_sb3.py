import argparse

import record
from stable_baselines3 import PPO
from stable_baselines3.common.logger import KVWriter, configure

parser = argparse.ArgumentParser()
parser.add_argument("--env", default="CartPole-v1")
parser.add_argument("--learning-rate", type=float, default=3e-4)
parser.add_argument("--gamma", type=float, default=0.99)
parser.add_argument("--ent-coef", type=float, default=0.0)
parser.add_argument("--total-timesteps", type=int, default=2048)
parser.add_argument("--device", default="cpu")
parser.add_argument("--seed", type=int)
args = parser.parse_args()
history = []


class Recorder(KVWriter):
    def write(self, values, _excluded, step=0):
        history.append([step, float(values["rollout/ep_rew_mean"])])


model = PPO(
    "MlpPolicy",
    args.env,
    learning_rate=args.learning_rate,
    gamma=args.gamma,
    ent_coef=args.ent_coef,
    n_steps=512,
    device=args.device,
    seed=args.seed,
)
model.set_logger(configure(None, ["stdout"]))
model.logger.output_formats.append(Recorder())
model.learn(args.total_timesteps)
record.save({"ep_rew_mean": history})
