"""Measurements that anyone can rerun. They hold no model or metric code of their own."""
