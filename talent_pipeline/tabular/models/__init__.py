"""The models that attrition and evaluation share."""
