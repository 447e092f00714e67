import record
import torch
from transformers import (
    BertConfig,
    BertForSequenceClassification,
    HfArgumentParser,
    Trainer,
    TrainingArguments,
)

(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
tokens = torch.randint(1, 20, (256, 8), generator=torch.Generator().manual_seed(0))
rows = [{"input_ids": row, "labels": int(row[0] > 9)} for row in tokens]
config = BertConfig(
    vocab_size=20, hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32
)
trainer = Trainer(
    BertForSequenceClassification(config), args, train_dataset=rows[:192], eval_dataset=rows[192:]
)
trainer.log_metrics("train", trainer.train().metrics)
trainer.log_metrics("eval", trainer.evaluate())
history = {
    row["epoch"]: row["eval_loss"] for row in trainer.state.log_history if "eval_loss" in row
}
record.save({"eval_loss": list(history.items())})
