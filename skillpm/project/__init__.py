"""Where bytes go: agents, manifest, lock, receipts, the plan, and the transaction that carries it out."""
