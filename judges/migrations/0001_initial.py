import annotate.models.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('annotate', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Endpoint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField(unique=True)),
                ('base_url', models.TextField()),
                ('api_key', models.TextField(default='')),
                ('capabilities', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('concurrency', models.PositiveIntegerField(default=8)),
                ('requests_per_minute', models.PositiveIntegerField(null=True)),
                ('timeout_seconds', models.PositiveIntegerField(default=120)),
                ('input_price', models.FloatField(null=True)),
                ('output_price', models.FloatField(null=True)),
                ('spending_cap', models.FloatField(null=True)),
                ('spent', models.FloatField(default=0)),
                ('automatic', models.BooleanField(default=False)),
                ('next_request_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='Judge',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('removed', models.BooleanField(default=False)),
                ('tuning_since', models.DateTimeField(null=True)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('criterion', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='judges', to='annotate.criterion')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='judges', to='annotate.project')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='JudgeVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('evaluator', models.TextField()),
                ('model', models.TextField(default='')),
                ('prompt', models.TextField(default='')),
                ('guidelines', models.TextField(default='')),
                ('rubric_version', models.PositiveIntegerField(default=1)),
                ('examples', models.JSONField(default=list, encoder=annotate.models.fields.ReadableJSON)),
                ('settings', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('fitted', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('tuned', models.BooleanField(default=False)),
                ('tuned_on', models.JSONField(default=list)),
                ('note', models.TextField(default='')),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('endpoint', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='judges.endpoint')),
                ('judge', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='judges.judge')),
                ('parent', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='judges.judgeversion')),
            ],
            options={
                'ordering': ['number'],
            },
        ),
        migrations.AddField(
            model_name='judge',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='judges.judgeversion'),
        ),
        migrations.CreateModel(
            name='Memo',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.TextField()),
                ('value', models.JSONField(encoder=annotate.models.fields.ReadableJSON)),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='judges.judgeversion')),
            ],
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.TextField(choices=[('judge', 'Judge'), ('collect', 'Collect'), ('tune', 'Tune')], default='judge')),
                ('options', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('state', models.TextField(choices=[('running', 'Running'), ('paused', 'Paused'), ('cancelled', 'Cancelled'), ('finished', 'Finished')], default='running')),
                ('cause', models.TextField(default='')),
                ('concurrency', models.PositiveIntegerField(null=True)),
                ('spending_cap', models.FloatField(null=True)),
                ('spent', models.FloatField(null=True)),
                ('dearest', models.FloatField(null=True)),
                ('bookmark', models.JSONField(null=True)),
                ('borrows_key', models.BooleanField(default=False)),
                ('heartbeat', models.DateTimeField(default=django.utils.timezone.now)),
                ('total', models.BigIntegerField(default=0)),
                ('done', models.BigIntegerField(default=0)),
                ('failed', models.BigIntegerField(default=0)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('finished', models.DateTimeField(null=True)),
                ('endpoint', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='runs', to='judges.endpoint')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='annotate.project')),
                ('system', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='annotate.system')),
                ('version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='judges.judgeversion')),
            ],
        ),
        migrations.CreateModel(
            name='Attempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('status', models.TextField(choices=[('pending', 'Pending'), ('answered', 'Answered'), ('failed', 'Failed')], default='pending')),
                ('reason', models.TextField(default='')),
                ('lease_holder', models.TextField(default='')),
                ('lease_until', models.DateTimeField(null=True)),
                ('question', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.question')),
                ('system', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='attempts', to='annotate.system')),
                ('run', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='attempts', to='judges.run')),
            ],
        ),
        migrations.CreateModel(
            name='SealedLook',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('result', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
                ('answer', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.answer')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('judge', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sealed_looks', to='judges.judge')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sealed_looks', to='annotate.project')),
                ('version', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='sealed_tests', to='judges.judgeversion')),
            ],
        ),
        migrations.CreateModel(
            name='Sighting',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('answer', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.answer')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('rater', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.rater')),
            ],
        ),
        migrations.CreateModel(
            name='Snapshot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('report', models.JSONField(encoder=annotate.models.fields.ReadableJSON)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='snapshots', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='Verdict',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('repeat', models.PositiveIntegerField(default=0)),
                ('status', models.TextField(choices=[('pending', 'Pending'), ('scored', 'Scored'), ('not_applicable', 'Not Applicable'), ('failed', 'Failed'), ('stale', 'Stale')], default='pending')),
                ('value', models.TextField(default='')),
                ('score', models.FloatField(null=True)),
                ('confidence', models.FloatField(null=True)),
                ('input_tokens', models.BigIntegerField(null=True)),
                ('output_tokens', models.BigIntegerField(null=True)),
                ('cost', models.FloatField(null=True)),
                ('latency_ms', models.FloatField(null=True)),
                ('reported_model', models.TextField(default='')),
                ('inputs_hash', models.TextField(default='')),
                ('lease_holder', models.TextField(default='')),
                ('lease_until', models.DateTimeField(null=True)),
                ('reason', models.TextField(default='')),
                ('detail', models.JSONField(default=dict, encoder=annotate.models.fields.ReadableJSON)),
                ('raw', models.TextField(default='')),
                ('answer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='verdicts', to='annotate.answer')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('run', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='verdicts', to='judges.run')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='verdicts', to='judges.judgeversion')),
            ],
        ),
        migrations.CreateModel(
            name='Cause',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.TextField(choices=[('judge-wrong', 'The judge is wrong'), ('label-wrong', 'The label is wrong'), ('reference-wrong', 'The reference is wrong'), ('guideline-unclear', 'The guideline is unclear')])),
                ('note', models.TextField(default='')),
                ('time', models.DateTimeField(default=django.utils.timezone.now)),
                ('answer', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='causes', to='annotate.answer')),
                ('batch', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.batch')),
                ('rater', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.rater')),
                ('judge', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='causes', to='judges.judge')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('judge', 'answer'), name='one_cause')],
            },
        ),
        migrations.AddConstraint(
            model_name='judgeversion',
            constraint=models.UniqueConstraint(fields=('judge', 'number'), name='one_version_per_number'),
        ),
        migrations.AddConstraint(
            model_name='judge',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_judge_per_name'),
        ),
        migrations.AddConstraint(
            model_name='memo',
            constraint=models.UniqueConstraint(fields=('version', 'digest'), name='one_memo'),
        ),
        migrations.AddIndex(
            model_name='run',
            index=models.Index(condition=models.Q(('finished__isnull', True)), fields=['state'], name='unfinished_runs'),
        ),
        migrations.AddIndex(
            model_name='attempt',
            index=models.Index(condition=models.Q(('status', 'pending')), fields=['run', 'id'], name='pending_attempts'),
        ),
        migrations.AddIndex(
            model_name='attempt',
            index=models.Index(condition=models.Q(('lease_until__isnull', False)), fields=['run', 'lease_until'], name='leased_attempts'),
        ),
        migrations.AddConstraint(
            model_name='attempt',
            constraint=models.UniqueConstraint(fields=('system', 'question'), name='one_attempt'),
        ),
        migrations.AddConstraint(
            model_name='sealedlook',
            constraint=models.UniqueConstraint(fields=('judge', 'answer'), name='one_look_per_answer'),
        ),
        migrations.AddConstraint(
            model_name='sighting',
            constraint=models.UniqueConstraint(fields=('answer', 'rater'), name='one_sighting'),
        ),
        migrations.AddIndex(
            model_name='verdict',
            index=models.Index(condition=models.Q(('status', 'pending')), fields=['run', 'id'], name='pending_verdicts'),
        ),
        migrations.AddIndex(
            model_name='verdict',
            index=models.Index(condition=models.Q(('lease_until__isnull', False)), fields=['run', 'lease_until'], name='leased_verdicts'),
        ),
        migrations.AddIndex(
            model_name='verdict',
            index=models.Index(condition=models.Q(('status', 'failed')), fields=['version', 'id'], name='failed_verdicts'),
        ),
        migrations.AddIndex(
            model_name='verdict',
            index=models.Index(fields=['version', 'batch', 'repeat', 'status'], name='verdict_counts'),
        ),
        migrations.AddConstraint(
            model_name='verdict',
            constraint=models.UniqueConstraint(fields=('version', 'answer', 'repeat'), name='one_verdict'),
        ),
    ]
