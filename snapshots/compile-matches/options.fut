type option = #some i32 | #none

def main (x: option) (y: i32) =
  match (x, y)
  case (#some 0, _) -> 0
  case (#some a, 1) -> a
  case _ -> y
