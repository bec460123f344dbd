"""Reads {"template", "variables"} and prints the CPU milliseconds that transformers' Jinja takes to render it."""

import json
import sys
import time
import timeit
from importlib import import_module

RENDERINGS = 500

job = json.load(sys.stdin.buffer)
template = import_module("transformers.utils.chat_template_utils")._compile_jinja_template(job["template"])
seconds = timeit.timeit(lambda: template.render(**job["variables"]), timer=time.thread_time, number=RENDERINGS)
print(seconds * 1000 / RENDERINGS)
