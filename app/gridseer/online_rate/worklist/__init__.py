"""Name the offline meters that are most worth a visit."""
