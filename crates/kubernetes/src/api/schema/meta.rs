//! What all kinds share.

use super::notation::*;

structs! {
    Object {
        apiVersion kind: Str;
        metadata: !ObjectMeta;
    }
    ObjectMeta {
        name generateName namespace uid resourceVersion selfLink: Str;
        labels annotations: {Str};
        creationTimestamp deletionTimestamp: *Time;
        generation: Int64;
        deletionGracePeriodSeconds: *Int64;
        ownerReferences: [OwnerReference by uid];
        finalizers: [Str as set];
    }
    OwnerReference as atomic {
        apiVersion kind name uid: !Str;
        controller blockOwnerDeletion: *Bool;
    }
    LabelSelector as atomic {
        matchLabels: {Str};
        matchExpressions: [Requirement];
    }
    Requirement {
        key operator: !Str;
        values: [Str];
    }
    LocalReference as atomic { name: Str; }
    TypedLocalReference as atomic {
        apiGroup: ?Str;
        kind name: !Str;
    }
    ObjectReference as atomic { apiVersion kind namespace name uid resourceVersion fieldPath: Str; }
    Named { name: !Str; }
    NameAndValue { name value: !Str; }
    Status {}
}
