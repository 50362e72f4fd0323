"""Everything made from a study's results: tables, verdicts, figures, reports and logs. Nothing here trains."""
