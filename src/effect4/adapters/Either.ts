// Effect 3's `Either` is also an effect, and Effect 4's `Result` is not. This `Either` fills the gap. No public type
// uses it.
import * as Effect from "effect/Effect"
import * as Effectable from "effect/Effectable"
import { dual } from "effect/Function"

export type Left<L, R> = Effect.Effect<R, L> & { readonly _tag: "Left"; readonly left: L }
export type Right<L, R> = Effect.Effect<R, L> & { readonly _tag: "Right"; readonly right: R }
export type Either<R, L = never> = Left<L, R> | Right<L, R>

const prototype = Effectable.Prototype<Either<unknown, unknown>>({
  label: "Either",
  evaluate() {
    return isLeft(this) ? Effect.fail(this.left) : Effect.succeed(this.right)
  }
})

export const left = <L>(left: L): Either<never, L> => Object.assign(Object.create(prototype), { _tag: "Left", left })
export const right = <R>(right: R): Either<R> => Object.assign(Object.create(prototype), { _tag: "Right", right })
export const isLeft = <R, L>(self: Either<R, L>): self is Left<L, R> => self._tag === "Left"
export const isRight = <R, L>(self: Either<R, L>): self is Right<L, R> => self._tag === "Right"

export const match = <R, L, A, B>(
  self: Either<R, L>,
  cases: { onLeft: (left: L) => A; onRight: (right: R) => B }
): A | B => (isLeft(self) ? cases.onLeft(self.left) : cases.onRight(self.right))

export const flatMap: {
  <R, R2, L2>(f: (right: R) => Either<R2, L2>): <L>(self: Either<R, L>) => Either<R2, L | L2>
  <R, L, R2, L2>(self: Either<R, L>, f: (right: R) => Either<R2, L2>): Either<R2, L | L2>
} = dual(2, <R>(self: Either<R, unknown>, f: (right: R) => unknown) => (isLeft(self) ? self : f(self.right)))

export const mapLeft: {
  <L, L2>(f: (left: L) => L2): <R>(self: Either<R, L>) => Either<R, L2>
  <R, L, L2>(self: Either<R, L>, f: (left: L) => L2): Either<R, L2>
} = dual(2, <L>(self: Either<unknown, L>, f: (left: L) => unknown) => (isLeft(self) ? left(f(self.left)) : self))

export const map = <R, L, R2>(self: Either<R, L>, f: (right: R) => R2): Either<R2, L> =>
  flatMap(self, (value) => right(f(value)))

export const zipWith = <A, B, C, L>(self: Either<A, L>, that: Either<B, L>, f: (a: A, b: B) => C): Either<C, L> =>
  flatMap(self, (a) => map(that, (b) => f(a, b)))

const attempt = <R, L>(options: { readonly try: () => R; readonly catch: (error: unknown) => L }): Either<R, L> => {
  try {
    return right(options.try())
  } catch (error) {
    return left(options.catch(error))
  }
}
export { attempt as try }
