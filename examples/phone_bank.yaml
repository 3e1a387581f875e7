# Long numbers, and a slot that each caller has their own values for:
#   slu(audio, values={"payee": ["Noor Haddad", "City Water"]})
language: en

expressions:
  transfer:
    - "(@wish) [send, transfer, pay] $cardinal:amount $currency to $payee (from (my) $account:source (account))"
    - "(@wish) move $cardinal:amount $currency from $account:source to $account:target"
  balance:
    - "how much [is there, do I have] in my $account (account)"
    - "(@wish) [check, hear] my ($account) balance"
  block_card:
    - "(@wish) [block, freeze] (my, the) card ending (in, with) $digits:card"
    - "I [lost, can't find] my card"
  statement:
    - "(@wish) [get, order] (a, my, the) statement for $month ($year)"

slots:
  payee: payees.txt
  currency:
    USD: [dollars, bucks]
    EUR: [euros]
    GBP: [pounds]
  account:
    checking: [current]
    savings:
    joint:
  month: [January, February, March, April, May, June, July, August, September, October, November, December]

macros:
  wish: [I want to, I need to, I'd like to, please]
