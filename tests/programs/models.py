"""Small models of public architectures. `models.py NAME` takes two steps of one and prints their results."""

import os
import sys

import torch
import torch.nn.functional as F
from torch import nn

WIDTH = 64


class Attention(nn.Module):
    def __init__(self, dropout=0.0, rotary=False):
        super().__init__()
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.dropout, self.rotary = nn.Dropout(dropout), rotary

    def forward(self, x):
        batch, length, _ = x.shape
        q, k, v = (part.view(batch, length, 4, -1).transpose(1, 2) for part in self.qkv(x).chunk(3, -1))
        if self.rotary:
            turns = torch.outer(torch.arange(length), 0.5 ** torch.arange(16.0)).to(x.dtype)
            q, k = (part * turns.cos() + part.roll(8, -1) * turns.sin() for part in (q, k))
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        else:
            scores = (q @ k.transpose(2, 3) / 4).masked_fill(torch.ones(length, length).triu(1) > 0, -torch.inf)
            mixed = self.dropout(scores.softmax(-1)) @ v
        return self.out(mixed.transpose(1, 2).reshape(batch, length, WIDTH))


class Block(nn.Module):
    def __init__(self, attention, feed, norm=nn.LayerNorm):
        super().__init__()
        self.attention, self.feed, self.first, self.second = attention, feed, norm(WIDTH), norm(WIDTH)

    def forward(self, x):
        x = x + self.attention(self.first(x))
        return x + self.feed(self.second(x))


class Gated(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH, bias=False), nn.Linear(2 * WIDTH, WIDTH, bias=False)

    def forward(self, x):
        gate, value = self.up(x).chunk(2, -1)
        return self.down(F.silu(gate) * value)


class Experts(nn.Module):
    def __init__(self):
        super().__init__()
        self.router, self.experts = nn.Linear(WIDTH, 4), nn.ModuleList(Gated() for _ in range(4))

    def forward(self, x):
        weights, chosen = self.router(x).softmax(-1).topk(2)
        shares = x.new_zeros(*x.shape[:2], 4).scatter(-1, chosen, weights.to(x.dtype))
        return sum(shares[..., i, None] * expert(x) for i, expert in enumerate(self.experts))


class Residual(nn.Sequential):
    def forward(self, x):
        return super().forward(x).add_(x).relu_()


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Sequential(nn.Conv2d(3, 8, 3, padding=1), nn.GroupNorm(2, 8), nn.SiLU())
        self.middle = nn.Sequential(nn.MaxPool2d(2), nn.Conv2d(8, 8, 3, padding=1), nn.Upsample(None, 2, "bilinear"))
        self.up = nn.Conv2d(16, 2, 1)

    def forward(self, x):
        skipped = self.down(x)
        return self.up(torch.cat([skipped, self.middle(skipped)], 1))


class Recommender(nn.Module):
    def __init__(self):
        super().__init__()
        self.tables, self.top = nn.ModuleList(nn.EmbeddingBag(100, 16) for _ in range(3)), nn.Linear(3, 1)

    def forward(self, tokens):
        features = torch.stack([table(tokens) for table in self.tables], 1)
        return self.top((features @ features.transpose(1, 2))[:, [1, 2, 2], [0, 0, 1]]).sigmoid()


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Checkpointed(nn.Sequential):
    def forward(self, x):
        return torch.utils.checkpoint.checkpoint(super().forward, x, use_reentrant=False)


class Remembering(nn.Module):
    """PyTorch 2.8 to 2.14 miscompile this shift."""

    def __init__(self):
        super().__init__()
        self.register_buffer("history", torch.randn(7, WIDTH))

    def forward(self, x):
        older = self.history[:-2].clone()
        self.history[2:] = older
        return x + self.history.mean(0)


def mlp(hidden=4 * WIDTH):
    return nn.Sequential(nn.Linear(WIDTH, hidden), nn.GELU(), nn.Linear(hidden, WIDTH))


class Broken(nn.Module):
    """Dynamo gives up on a loop with a graph break inside, so the two halves are called by name."""

    def __init__(self, first, second):
        super().__init__()
        self.first, self.second = first, second

    def forward(self, x):
        return self.second(logged(self.first(x)))


def language(*blocks):
    return nn.Sequential(nn.Embedding(100, WIDTH), *blocks, nn.Linear(WIDTH, 100))


def gpt(layers=2, dropout=0.0):
    return [Block(Attention(dropout), mlp()) for _ in range(layers)]


def resnet():
    def convolved(channels=8):
        return nn.Conv2d(channels, 8, 3, padding=1), nn.BatchNorm2d(8)

    body = Residual(*convolved(), nn.ReLU(inplace=True), *convolved())
    return nn.Sequential(*convolved(3), nn.MaxPool2d(2), body, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 10))


def logged(x):
    print("halfway")
    return x


def tokens(step):
    return torch.randint(100, (4, 16))


def images(step):
    return torch.randn(4, 3, 16, 16)


def longer(step):
    return torch.randint(100, (4, 16 + 4 * step))


def patches():
    return nn.Conv2d(3, WIDTH, 4, 4), Call(lambda x: x.flatten(2).transpose(1, 2))


def encoder():
    return nn.TransformerEncoderLayer(WIDTH, 4, 128, batch_first=True)


def llama():
    return language(*(Block(Attention(rotary=True), Gated(), nn.RMSNorm) for _ in range(2))).bfloat16()


# The model, its batches, and whether it trains.
MODELS = {
    "gpt-dropout": (lambda: language(*gpt(dropout=0.1)), tokens, True),
    "bert-dynamic": (lambda: language(encoder()), longer, False),
    "llama-bfloat16": (llama, tokens, True),
    "mixtral": (lambda: language(Block(Attention(rotary=True), Experts(), nn.RMSNorm)), tokens, False),
    "resnet": (resnet, images, True),
    "vit-autocast": (lambda: nn.Sequential(*patches(), Block(Attention(rotary=True), mlp())), images, True),
    "unet": (UNet, images, False),
    "dlrm-adam": (Recommender, tokens, True),
    "gpt-graph-break": (
        lambda: Broken(language(Checkpointed(*gpt(1))), nn.Sequential(nn.Linear(100, WIDTH), mlp())),
        tokens,
        True,
    ),
    "mlp-two-ranks": (lambda: Call(language(mlp(4096), mlp(4096))), tokens, True),
    "gpt-with-a-fault": (lambda: language(*gpt(8), Remembering(), *gpt(9)), tokens, False),
}


def main(name):
    torch.manual_seed(0)
    make, batch, trains = MODELS[name]
    model = make().train(trains)
    if "RANK" in os.environ:
        torch.distributed.init_process_group("gloo")
        model = nn.parallel.DistributedDataParallel(model, bucket_cap_mb=1)
    optimizer = torch.optim.Adam(model.parameters(), foreach=True)
    compiled, update = torch.compile(model), torch.compile(optimizer.step) if "adam" in name else optimizer.step
    for step in range(2):
        with torch.set_grad_enabled(trains), torch.autocast("cpu", enabled="autocast" in name):
            loss = compiled(batch(step)).float().square().mean()
        if trains:
            optimizer.zero_grad()
            loss.backward()
            update()
        print(loss.item(), torch.rand(1).item())


if __name__ == "__main__":
    main(sys.argv[1])
