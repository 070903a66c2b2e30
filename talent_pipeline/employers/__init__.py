"""Flows between employers: who hires from whom, headcount and attrition, peers, and next year's hires."""
