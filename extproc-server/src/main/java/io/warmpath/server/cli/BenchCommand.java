package io.warmpath.server.cli;

import picocli.CommandLine.Command;

@Command(name = "bench", description = "Measures what the router costs.", subcommands = SelectionBenchCommand.class)
final class BenchCommand {}
