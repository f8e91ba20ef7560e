-- Kinks, ties, and arms that are not differentiable where they are not taken.
-- ==
-- entry: guarded_root
-- input { 4f32 } output { 0.25f32 0.25f32 }
-- input { -1f32 } output { 0f32 0f32 }
-- input { 0f32 } output { 0f32 0f32 }
-- entry: power
-- input { 2f32 3f32 } output { 12f32 5.5451774f32 }
-- input { 0f32 0f32 } output { 0f32 0f32 }
-- input { -2f32 2f32 } output { -4f32 0f32 }
-- entry: tie
-- input { 1f32 1f32 } output { 1f32 0f32 }
-- input { f32.nan 1f32 } output { 0f32 1f32 }
-- entry: third_of_log_gamma
-- input { 1f64 } output { -2.4041138063f64 }
-- entry: no_confusion
-- input { 3f32 } output { 1f32 1f32 }

def root (x: f32) = if x > 0 then f32.sqrt x else 0

entry guarded_root x = (jvp root x 1, vjp root x 1)
entry power (x: f32) y = vjp (\(x, y) -> x ** y) (x, y) 1
entry tie x y = vjp (\(x, y) -> f32.max x y) (x, y) 1

def slope f (x: f64) : f64 = jvp f x 1
entry third_of_log_gamma x = slope (slope (slope f64.lgamma)) x

entry no_confusion (x: f32) =
  ( jvp (\a -> a * jvp (\b -> a + b) a 1) x 1
  , vjp (\a -> a * vjp (\b -> a + b) a 1) x 1
  )
