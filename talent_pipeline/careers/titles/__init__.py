"""Job titles to job functions, seniority and occupation codes."""
