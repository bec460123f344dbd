"""Seeded, interleaved conversations, one request at a time."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from conversations import Chat, Clients, Completions, Conversation, Counts, Messages, Responses, prose

OPEN_CONVERSATIONS = 10
TURNS = 5
# Time for the last request's events to arrive.
PAUSE_SECONDS = 0.1
KINDS: list[type[Conversation]] = [Chat, Completions, Responses, Messages]


@dataclass(frozen=True)
class Exchange:
    sent_at: float
    conversation: int
    path: str
    body: bytes
    worker: str | None
    mode: str | None
    predicted: Counts
    reported: Counts

    def __str__(self) -> str:
        return (
            f"{self.path:<21} conversation {self.conversation:<3} {self.worker} {self.mode}"
            f"  prompt {self.predicted.prompt}/{self.reported.prompt}"
            f"  cached {self.predicted.cached}/{self.reported.cached}"
        )


@dataclass
class User:
    number: int
    conversation: Conversation
    turns: int = 0


class Traffic:
    """Together the open conversations outgrow the engines' caches, so some return to a prefix that is partly gone."""

    def __init__(self, clients: Clients, seed: int, kinds: Sequence[type[Conversation]] = KINDS) -> None:
        self.exchanges: list[Exchange] = []
        self._clients = clients
        self._kinds = kinds
        self._random = Random(seed)
        self._system_prompts = [prose(self._random, 24) for _ in range(3)]
        self._numbers = itertools.count()
        self._users = [self._new_user() for _ in range(OPEN_CONVERSATIONS)]

    def send(self, count: int) -> list[Exchange]:
        for _ in range(count):
            seat = self._random.randrange(len(self._users))
            self.exchanges.append(self._take_turn(self._users[seat]))
            print(f"{len(self.exchanges):4} {self.exchanges[-1]}", flush=True)
            if self._users[seat].turns == TURNS:
                self._users[seat] = self._new_user()
        return self.exchanges[-count:]

    def _new_user(self) -> User:
        number = next(self._numbers)
        generation, kind = divmod(number, len(self._kinds))
        salt = f"tenant {number}" if number % 5 == 4 else None
        system = self._random.choice(self._system_prompts)
        return User(number, self._kinds[kind](self._clients, system, has_tools=generation % 2 == 0, salt=salt))

    def _take_turn(self, user: User) -> Exchange:
        text = prose(self._random, self._random.randint(4, 24))
        if user.conversation.has_tools and user.turns == 1:
            user.conversation.add_tool_call(f"call_{user.number}", text)
        else:
            user.conversation.add_question(text)
        user.turns += 1
        time.sleep(PAUSE_SECONDS)
        sent_at = time.time()
        reported = user.conversation.send(stream=(user.number + user.turns) % 2 == 0)
        request, headers = self._clients.last.request, self._clients.last.headers
        return Exchange(
            sent_at=sent_at,
            conversation=user.number,
            path=request.url.path,
            body=request.content,
            worker=headers.get("x-warmpath-worker"),
            mode=headers.get("x-warmpath-mode"),
            predicted=Counts(
                int(headers.get("x-warmpath-prompt-tokens", -1)), int(headers.get("x-warmpath-cached-tokens", -1))
            ),
            reported=reported,
        )
