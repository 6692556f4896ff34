config:
  addresses: 10.80.0.0/12
  teams:
    search: {number: 1, tiers: {web: 0, index: 1}}
    billing: {number: 2, tiers: {web: 0, ledger: 1}}
