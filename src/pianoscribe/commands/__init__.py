"""The subcommands of `pianoscribe`. Each imports its machinery only when it runs."""
